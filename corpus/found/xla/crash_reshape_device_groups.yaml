version: 1
title: A reshape into five dimensions, whose result keeps one of three axes
source: a campaign on xla 0.12.1
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: crash}
