# Sourced by each case's scaffold.sh, in the empty folder where the case will run.
projects=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

commit() {
  git add -A
  git -c user.name=Dev -c user.email=dev@example.invalid commit -q -m "$1"
}

# stage FOLDER...: a repository with these folders laid over one another.
stage() {
  git init -q -b main
  for folder; do cp -R "$projects/$folder/." .; done
  commit "Start the project"
}

copy_bootstrap() { cp "$projects/../../bootstrap-harness.md" .; }
