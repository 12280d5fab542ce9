version: 1
title: A group whose member is a loop's argument changes no closed dimension
expect:
  - target: engine
    verdict: agree
    shardings:
      arg0: '[{"x"}, {}]'
      out0: '[{"x"}, {}]'
