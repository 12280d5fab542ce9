version: 1
title: "t[arange(n), i]: the iota passes through JAX's negative-index wrap"
expect:
  - {target: engine, verdict: agree, collectives: 0}
