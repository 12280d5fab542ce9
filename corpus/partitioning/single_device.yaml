version: 1
title: An argument on one device reaches the others
expect:
  - {target: engine, verdict: agree, collectives: 1}
