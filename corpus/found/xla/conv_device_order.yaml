version: 1
title: A convolution whose summed features are split, on a mesh with permuted devices
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: wrong-result}
