version: 1
title: Writes to the even and the odd elements are independent
expect:
  - {target: engine, verdict: agree, edges: [[4, 6], [5, 6]], no_edges: [[4, 5]]}
