version: 1
title: A convolution with feature groups, whose kernel's input features are split
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, to: 0.12.1, verdict: wrong-result}
