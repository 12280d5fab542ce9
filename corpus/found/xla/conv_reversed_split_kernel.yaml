version: 1
title: A convolution with a reversed window, whose kernel of one element is split
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
