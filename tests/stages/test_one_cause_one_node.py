"""Model-labelled pairs of wordings. "=" joins two names of one cause, and "/" two causes."""

import pytest

from learning import blamed, labels, learn

PAIRS = """
a misconfigured load balancer = incorrect load balancer configuration
a load balancer configuration error = that the load balancer was configured incorrectly
corrosion of the battery terminals = corroded battery terminals
that the technician deleted the index = that the index was removed by the technician
disk_space_exhausted = that we ran out of disk space
insufficient memory = that the host was out of memory
a missing ServiceAccount = the absence of a service account
a faulty pressure sensor = a pressure sensor malfunction
a jammed conveyor roller = that the conveyor roller seized
a loose ground wire = that the ground wire came loose
an outdated price list = a stale price list
a DB connection leak = leaking database connections
an expired signing cert = that the signing certificate lapsed on Monday
too many open files = an excessive number of open files
that the alarm was switched off = a disabled alarm
a worn drive belt = severe wear of the drive belt
a cracked weld on line 4 = a fractured weld
a miscalibrated scale = incorrect calibration of the scale
a DNS outage = that DNS was down
lack of lubrication = insufficient lubricant
that the job failed to start = that the job did not start
a dirty air filter = a contaminated cabin air filter
a schema mismatch = inconsistent schemas
shaft misalignment = that the shaft was out of alignment
数据库连接池耗尽 = 数据库的连接池被用完了
磁盘写满 = 硬盘已满
轴承严重磨损 = 轴承出现磨损
阀门卡死 = 閥門卡住
防火墙规则配置错误 = 错误的防火墙规则设置
接线端子松动 = 接线端子松脱
温度传感器故障 = 温度传感器损坏
缺少索引 = 索引缺失
冷却液泄漏 = 冷却液发生渗漏
a pump failure / a pump seal failure
a fault in phase A / a fault in phase B
an over-tightened bolt / an under-tightened bolt
that the heater was turned on / that the heater was turned off
too many workers / too few workers
a valve stuck open / a valve stuck closed
a timeout of 30 s / a timeout of 60 s
failover from east to west / failover from west to east
certificate renewal / failed certificate renewal
a primary database outage / a replica database outage
a generator failure / a backup generator failure
a patched kernel / an unpatched kernel
a full disk / a failed disk
a missing index / a corrupt index
a left wing crack / a right wing crack
a leak in tank 2 / a leak in tank 3
a worn front brake pad / a worn rear brake pad
that the backup ran / that the backup never ran
a slow database query / a slow database
主库宕机 / 备库宕机
电源故障 / 备用电源故障
进水阀堵塞 / 出水阀堵塞
缓存已清理 / 缓存未清理
1号泵故障 / 2号泵故障
A相电压过低 / B相电压过低
水泵故障 / 水泵轴承故障
磁盘满 / 网络故障、磁盘满
"""


def causes(pair):
    one, other = pair.replace(" = ", " / ").split(" / ")
    return labels(learn(blamed("a", one), blamed("b", other)), "RootCause")


@pytest.mark.parametrize("pair", PAIRS.strip().split("\n"))
def test_wordings_share_a_node_only_if_they_mean_the_same(pair):
    assert len(causes(pair)) == (1 if " = " in pair else 2)
