version: 1
title: A reversed iota is not a batch dimension
expect:
  - {target: engine, verdict: agree}
