version: 1
title: A value is resharded once for all its users
expect:
  - {target: engine, verdict: agree, collectives: 1}
