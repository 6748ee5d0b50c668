# Programs that replay recordings stand in for the models.
roles:
  worker: {command: 'git apply --index recordings/$HARNESS_TASK-$HARNESS_ATTEMPT.patch && git commit -qm "Build $HARNESS_TASK"'}
  reviewer-security: {command: cat recordings/review.yaml}
  reviewer-correctness: {command: cat recordings/review.yaml}
  reviewer-build: {command: cat recordings/review.yaml}
