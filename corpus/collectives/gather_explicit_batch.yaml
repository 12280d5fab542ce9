version: 1
title: Explicit batching dimensions, with a pass-through dimension sharded too
expect:
  - {target: engine, verdict: agree, collectives: 0}
