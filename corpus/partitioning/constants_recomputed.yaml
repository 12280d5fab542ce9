version: 1
title: A constant is computed again in each layout
expect:
  - {target: engine, verdict: agree, collectives: 0}
