# Terms that mean the same, as `preferred term: [other terms]`.
# They link a query to a report in another language, and give feedback one word for one thing.
拉檔: [frequency throttling]
使用率: [usage]
投票: [voting]
地板: [floor]
頻率: [frequency]
大核: [big core]
中核: [middle core]
小核: [little core]
