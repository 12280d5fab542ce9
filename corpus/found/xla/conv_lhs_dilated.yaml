version: 1
title: A convolution with a dilated input and a window longer than a shard
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.10.1, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
