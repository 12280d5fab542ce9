version: 1
title: A convolution split along a spatial dimension gives NaN where the program gives a number
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.5.1, verdict: wrong-result}
  - {target: gspmd, verdict: agree}
