version: 1
title: Five elements go from four shards to two
expect:
  - {target: engine, verdict: agree, collectives: 2}
