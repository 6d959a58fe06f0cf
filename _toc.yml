format: jb-book
root: book/index
parts:
  - caption: Warm-up
    chapters:
      - file: book/primer/perceptron
  - caption: "Part I: Too few units"
    numbered: 1
    chapters:
      - file: book/committee/introduction
      - file: book/committee/framework
      - file: book/committee/solutions
      - file: book/committee/fixed-point
      - file: book/committee/annealing
      - file: book/committee/normalized
      - file: book/committee/real-network
      - file: book/committee/summary
      - file: book/committee/appendix-a
      - file: book/committee/appendix-b
  - caption: "Part II: The wrong shape"
    numbered: 1
    chapters:
      - file: book/hebbian/teacher
      - file: book/hebbian/rule
      - file: book/hebbian/long-times
      - file: book/hebbian/fields
      - file: book/hebbian/training-error
  - caption: Your own work
    chapters:
      - file: book/beyond/own-experiment
      - file: book/beyond/own-optimiser
      - file: book/beyond/extend-the-theory
  - caption: "Part III: Beyond the papers"
    numbered: 1
    chapters:
      - file: book/beyond/symmetry-breaking
      - file: book/beyond/both-layers
      - file: book/beyond/strong-normalized
      - file: book/beyond/noise
      - file: book/beyond/any-rule
      - file: book/beyond/overfitting
  - caption: "Part IV: Questions of today"
    numbered: 1
    chapters:
      - file: book/today/activations
      - file: book/today/unequal-inputs
      - file: book/today/best-schedule
      - file: book/today/scaling-laws
      - file: book/today/real-data
  - caption: Reference
    chapters:
      - file: book/reference/claims
      - file: book/reference/notation
      - file: book/reference/teaching
      - file: book/reference/api
        sections:
          - file: book/reference/api-committee
          - file: book/reference/api-hebbian
          - file: book/reference/api-recycled
          - file: book/reference/api-saving
          - file: book/reference/api-papers
          - file: book/reference/api-display
      - file: book/reference/files
      - file: book/reference/limits
      - file: book/reference/performance
      - file: book/reference/contributing
      - file: book/reference/bibliography
