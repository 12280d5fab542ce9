version: 1
title: Padding in a depthwise kernel's one input feature meets no infinity
expect:
  - {target: engine, verdict: agree}
