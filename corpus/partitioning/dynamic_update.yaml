version: 1
title: Each shard writes its share of an update whose start is clamped
expect:
  - {target: engine, verdict: agree, collectives: 0}
