version: 1
title: A scatter whose result has an axis of size 1 between two parts of another
source: a campaign on shardy 0.12.2
tags: [reduced]
expect:
  - {target: engine, verdict: agree}
  - {target: shardy, verdict: crash}
