version: 1
title: A strided slice of one element, which is split two ways
source: a campaign on xla 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, verdict: wrong-result}
