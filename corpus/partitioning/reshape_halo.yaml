version: 1
title: Rows of different lengths are realigned, not gathered
expect:
  - {target: engine, verdict: agree, collectives: 2}
