version: 1
title: Only the operand shards the dimension that the bitcast packs
expect:
  - {target: engine, verdict: agree, collectives: 1}
