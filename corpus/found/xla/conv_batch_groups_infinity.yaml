version: 1
title: convolution-group-converter lets an infinity of one batch group reach the others
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
