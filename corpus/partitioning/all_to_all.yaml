version: 1
title: An axis moves between dimensions in one collective
expect:
  - {target: engine, verdict: agree, collectives: 1}
