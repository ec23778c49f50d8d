# detect-then-correct by text signals alone. Downloads nothing.
name: fast-then-correct
stages:
  - stage: sentencize
  - stage: detect
    model: none
  - stage: correct
    when: verdict == "hallucinated"
  - stage: recheck
    model: none
    when: corrected != response
