version: 1
title: A use through a reshape lies between allocation and deallocation
expect:
  - {target: engine, verdict: agree, edges: [[2, 4], [4, 5]]}
