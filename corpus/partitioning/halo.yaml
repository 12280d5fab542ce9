version: 1
title: A convolution takes a halo from each side
expect:
  - {target: engine, verdict: agree, collectives: 2}
