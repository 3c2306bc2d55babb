name: xputriage
description: Triage a test run, comment on the pull request, and fail on new failures.

inputs:
  path:
    description: Reports, logs, folders, archives or globs, one a line.
  artifacts:
    description: >-
      Names or globs of artifacts to fetch and triage, one a line. They come from the run that
      triggered this one, or else from this one.
  step-outcome:
    description: >-
      How the tests ended, as steps.ID.outcome, needs.JOB.result or an exit status, one a line.
      The default is the job's status so far, which continue-on-error hides a failure from.
    default: job
  known:
    description: Files of known failures, one a line.
  known-issues:
    description: Issues with known failures, as OWNER/NAME:LABEL or OWNER/NAME#NUMBER, one a line.
  compare:
    description: An earlier run that excuses nothing, such as last night's report.
  baseline:
    description: Earlier runs to compare with, one a line.
  expect-tests:
    description: How many tests to expect, as N or SUITE=N, one a line.
  history:
    description: A history to record the run in, as a file or postgresql://... Take it from a secret.
  output:
    description: Files to write, one a line. The extension picks the format.
  options:
    description: Further options of `xputriage github comment`, as --name=value, one a line.
  key:
    description: Names the comment. By default it is the workflow, the job and its matrix values.
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  gate:
    description: Whether new failures and missing results fail the step.
    default: "true"
  token:
    description: The token for comments, artifacts and known issues.
    default: ${{ github.token }}
  python:
    description: A Python, 3.10 or later, to use instead of the one on PATH.

outputs:
  verdict:
    description: pass, fail or incomplete.
    value: ${{ steps.triage.outputs.verdict }}
  failures:
    description: The number of failing tests.
    value: ${{ steps.triage.outputs.failures }}
  new-failures:
    description: The number of failing tests that nothing excuses.
    value: ${{ steps.triage.outputs.new-failures }}
  comment-url:
    description: The comment's address, if there is a comment.
    value: ${{ steps.triage.outputs.comment-url }}
  command:
    description: The installed xputriage program, for later steps.
    value: ${{ steps.install.outputs.command }}

runs:
  using: composite
  steps:
    # In an environment of its own, so that the job's Python stays as it is. -I keeps modules in
    # the workspace from standing in for venv or pip.
    - id: install
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        home="$RUNNER_TEMP/xputriage"
        bin="$home/bin"
        if [ "$RUNNER_OS" = Windows ]; then bin="$home/Scripts"; fi
        # A second use of the Action in one job keeps the installation.
        if [ "$(cat "$home/source" 2>/dev/null)" != "$GITHUB_ACTION_PATH" ]; then
          interpreter=""
          for python in "${INPUT_PYTHON:-python}" "${INPUT_PYTHON:-python3}"; do
            if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
              interpreter="$python"
              break
            fi
          done
          if [ -z "$interpreter" ]; then
            echo "::error title=xputriage::No Python 3.10 or later. Run actions/setup-python first, or set 'python'."
            exit 2
          fi
          if ! "$interpreter" -I -m venv --clear "$home"; then
            echo "::error title=xputriage::Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
            exit 2
          fi
          "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
          echo "$GITHUB_ACTION_PATH" >"$home/source"
        fi
        # Without psycopg the triage only warns, so a failure here fails no job.
        case "$INPUT_HISTORY $INPUT_OPTIONS $(cat xputriage.yaml 2>/dev/null)" in
          *postgres* | *--config*)
            "$bin/python" -I -m pip install --quiet --disable-pip-version-check \
              "psycopg[binary]>=3.2" || true
            ;;
        esac
        echo "command=$bin/xputriage" >>"$GITHUB_OUTPUT"

    # Inputs arrive through the environment, so none is ever read as shell code.
    - id: triage
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        PYTHONPATH: ""
        XPUTRIAGE: ${{ steps.install.outputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARTIFACTS: ${{ inputs.artifacts }}
        INPUT_STEP_OUTCOME: ${{ inputs.step-outcome }}
        INPUT_KNOWN: ${{ inputs.known }}
        INPUT_KNOWN_ISSUES: ${{ inputs.known-issues }}
        INPUT_COMPARE: ${{ inputs.compare }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_EXPECT_TESTS: ${{ inputs.expect-tests }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_GATE: ${{ inputs.gate }}
        # Not the run's name, which `run-name` can change with each push.
        WORKFLOW: ${{ github.event.workflow.name || github.workflow }}
        MATRIX: ${{ toJSON(matrix) }}
        JOB_STATUS: ${{ job.status }}
      run: |
        # Tells a later use of the Action in this job why the job has failed.
        trap '[ $? = 0 ] || echo XPUTRIAGE_FAILED_THE_JOB=true >>"$GITHUB_ENV"' EXIT
        refuse() { echo "::error title=xputriage::$1"; exit 2; }
        # add PREFIX LINES: one argument for each line that is not blank.
        add() {
          while read -r line; do
            if [ -n "$line" ]; then arguments+=("$1$line"); fi
          done <<<"${2//$'\r'/}"
        }

        [ -n "$INPUT_PATH$INPUT_ARTIFACTS" ] || refuse "Set 'path' or 'artifacts'."
        case "$INPUT_GATE $INPUT_COMMENT" in
          "true true" | "true false" | "false true" | "false false") ;;
          *) refuse "Set 'gate' and 'comment' to true or false." ;;
        esac

        # A job that only this Action's earlier gate has failed says nothing of these tests.
        outcomes="${INPUT_STEP_OUTCOME%$'\n'}"
        if [ "$outcomes" = job ]; then
          outcomes="$JOB_STATUS"
          if [ "$outcomes" = failure ] && [ -n "${XPUTRIAGE_FAILED_THE_JOB-}" ]; then
            outcomes=success
          fi
        fi
        # A misspelt id gives an empty value, which must not pass for success.
        if grep -q '^[[:space:]]*$' <<<"$outcomes"; then
          refuse "'step-outcome' has an empty value. Check the id of the step or job."
        fi

        fetched=""
        if [ -n "$INPUT_ARTIFACTS" ]; then
          fetched="$(mktemp -d "$RUNNER_TEMP/artifacts-XXXXXX")"
          arguments=("--dir=$fetched")
          add --name= "$INPUT_ARTIFACTS"
          # Status 3 means that something is missing, which the triage goes on to report.
          "$XPUTRIAGE" github fetch "${arguments[@]}" || [ $? = 3 ]
        fi

        # The default key is "WORKFLOW / JOB (MATRIX VALUES)", so each matrix job has its comment.
        key="$WORKFLOW / $GITHUB_JOB"
        if [ "$MATRIX" != null ]; then
          read -r -a values <<<"$(tr -d '{}"\r' <<<"$MATRIX" | tr '\n' ' ')"
          key="$key (${values[*]-})"
        fi
        arguments=("--key=${INPUT_KEY:-$key}")
        if [ "$INPUT_GATE" = true ]; then arguments+=(--gate); else arguments+=(--no-gate); fi
        if [ "$INPUT_COMMENT" = false ]; then arguments+=(--summary-only); fi
        add --step-outcome= "$outcomes"
        add --known= "$INPUT_KNOWN"
        add --known-issues= "$INPUT_KNOWN_ISSUES"
        add --compare= "$INPUT_COMPARE"
        add --baseline= "$INPUT_BASELINE"
        add --expect-tests= "$INPUT_EXPECT_TESTS"
        add --history= "$INPUT_HISTORY"
        add --output= "$INPUT_OUTPUT"
        add "" "$INPUT_OPTIONS"
        arguments+=(--)
        add "" "$INPUT_PATH"
        add "" "$fetched"
        "$XPUTRIAGE" github comment "${arguments[@]}"
