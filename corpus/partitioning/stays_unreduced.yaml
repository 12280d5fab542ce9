version: 1
title: Partial sums are added without communication
expect:
  - {target: engine, verdict: agree, collectives: 0}
