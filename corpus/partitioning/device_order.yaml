version: 1
title: Another order of the devices costs one permute
expect:
  - {target: engine, verdict: agree, collectives: 1}
