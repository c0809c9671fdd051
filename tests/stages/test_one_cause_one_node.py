"""Model-labelled pairs of wordings. "=" joins two names of one cause, and "/" two causes."""

import pytest

from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.stages.augment.draft import Citation, Draft
from caseloop.stages.augment.merging.causes import CauseIndex
from caseloop.text.terms import Vocabulary

PAIRS = """
a misconfigured load balancer = incorrect load balancer configuration
a load balancer configuration error = that the load balancer was configured incorrectly
corrosion of the battery terminals = corroded battery terminals
that the technician deleted the index = that the index was removed by the technician
disk_space_exhausted = that we ran out of disk space
insufficient memory = that we were out of memory
a missing ServiceAccount = the absence of a service account
a faulty pressure sensor = a pressure sensor malfunction
a jammed conveyor roller = that the conveyor roller seized
a loose ground wire = that the ground wire came loose
an outdated price list = a stale price list
a database connection leak = leaking database connections
an expired signing certificate = that the signing certificate lapsed on Monday
too many open files = an excessive number of open files
that the alarm was switched off = a disabled alarm
a worn drive belt = severe wear of the drive belt
a cracked weld = a fractured weld
a miscalibrated scale = incorrect calibration of the scale
a DNS outage = that DNS was down
lack of lubrication = insufficient lubrication
that the job failed to start = that the job did not start
a dirty air filter = a contaminated cabin air filter
a schema mismatch = inconsistent schemas
shaft misalignment = that the shaft was out of alignment
数据库连接池耗尽 = 数据库的连接池被用完了
磁盘写满 = 磁盘已满
轴承严重磨损 = 轴承出现磨损
阀门卡死 = 閥門卡住
防火墙规则配置错误 = 错误的防火墙规则配置
接线端子松动 = 接线端子松脱
温度传感器故障 = 温度传感器损坏
缺少索引 = 索引缺失
冷却液泄漏 = 冷却液发生渗漏
a scale\u0301d bu\u0302che = a scaléd bûche
a seal leak (see the log) = a leaking seal
the crew left the rinse tank drain valve open = a crew had left the rinse tank's drain valve open
night crew left rinse tank drain valve half open / night crew left acid rinse tank drain valve half open
that the inlet was open and the outlet closed / that the inlet was closed and the outlet open
the mixer started and the feed pump did not start / the mixer did not start and the feed pump started
over pressure in the boiler / under pressure in the boiler
over-temperature of the oven / temperature of the oven
overcurrent in the feeder / undercurrent in the feeder
a crash in the F# parser / a crash in the F parser
a bug in the C++ binding / a bug in the C binding
a broken USB-serial bridge / a broken serial-USB bridge
water in the oil / oil in the water
that the primary overwrote the mirror / that the mirror overwrote the primary
that the truck blocked the crane / that the truck was blocked by the crane
a slow copy to the archive / a slow copy from the archive
a restart before the sync / a restart after the sync
an outage in the US office / an outage in the EU office
a loose B+ lead / a loose B- lead
a cracked weld on line 4 / a cracked weld on line 5
a cracked left bracket / a cracked bracket
a seal leak (left) / a seal leak (right)
a seal leak (see the log) / a flat battery (see the log)
E4: stalled pump / E5: stalled pump
firmware 2.1.3 / firmware 2.3.1
a ratio of 1 to 3 / a ratio of 3 to 1
a bias of -5 V / a bias of 5 V
frost and a flat battery / a flat battery
a level > 5 / a level < 5
主库覆盖备库 / 备库覆盖主库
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


def nodes(names, effects=()):
    causes = CauseIndex(Draft(Graph()), Vocabulary(), Glossary())
    return [causes.worded(name, effects, Citation("case", name)) for name in names]


@pytest.mark.parametrize("pair", PAIRS.strip().split("\n"))
def test_wordings_share_a_node_only_if_they_mean_the_same(pair):
    names = pair.replace(" = ", " / ").split(" / ")
    assert len(set(nodes(names))) == len(set(nodes(names[::-1]))) == (1 if " = " in pair else 2)


def test_a_name_may_go_on_to_its_known_effect():
    assert len(set(nodes(["ash hopper", "ash hopper bridging"], ["bridging"]))) == 1


def test_causes_that_share_most_words_are_not_compared_in_pairs(monkeypatch):
    compared = []
    monkeypatch.setattr(
        "caseloop.stages.augment.merging.causes.same_roles", lambda *pair: compared.append(pair)
    )
    names = [f"a worn seal in pump p{number}" for number in range(300)]
    assert len(set(nodes(names))) == len(names) > len(compared)
