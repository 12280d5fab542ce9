version: 1
title: A convolution of a scatter, whose kernel is split unevenly along its window
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
