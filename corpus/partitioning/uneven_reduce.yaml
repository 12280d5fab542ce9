version: 1
title: Padding is masked with the reducer's identity
expect:
  - {target: engine, verdict: agree, collectives: 1}
