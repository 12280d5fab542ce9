version: 1
title: A closed constraint binds its input, and a barrier stops it
expect:
  - target: engine
    verdict: agree
    shardings:
      arg0: '[{"x"}, {}]'
      out0: 'replicated'
