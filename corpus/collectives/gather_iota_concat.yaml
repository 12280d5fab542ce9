version: 1
title: An iota index column makes dimension 0 an implicit batch dimension
expect:
  - {target: engine, verdict: agree, collectives: 0}
