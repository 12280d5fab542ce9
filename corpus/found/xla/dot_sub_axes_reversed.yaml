version: 1
title: A product whose result is split along the parts of an axis in reverse order
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, from: 0.11.2, to: 0.12.1, verdict: wrong-result}
