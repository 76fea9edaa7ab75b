name: hdr check
description: Checks a branch against the repository's rules, and lists the rules that it changes.
inputs:
  base:
    description: >-
      The ref to compare with. By default, a pull request's base; for a push to the default branch, the commit
      before it; otherwise the default branch. The checkout needs the full history.
    default: ""
  base-rules:
    description: Whether to judge by the base's rules as well, true or false.
    default: "false"
  root:
    description: The folder that holds .hdr.
    default: .
  sarif-file:
    description: Where to write the findings as SARIF, if anywhere.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install hdr
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the modules of the branch under review from being imported.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/hdr"
        "$RUNNER_TEMP/hdr/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the rules
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        BASE_RULES: ${{ inputs.base-rules }}
        ROOT: ${{ inputs.root }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [[ -n $BASE ]]; then
          base=$BASE
        elif [[ -n $GITHUB_BASE_REF ]]; then
          base=origin/$GITHUB_BASE_REF
        elif [[ -n $QUEUE_BASE ]]; then
          base=$QUEUE_BASE
        elif [[ $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" && $BEFORE == *[!0]* ]]; then
          base=$BEFORE
        else
          base=origin/${DEFAULT_BRANCH:-$GITHUB_REF_NAME}
        fi
        check=("$RUNNER_TEMP/hdr/bin/hdr" inspect "--root=$ROOT" "--base=$base")
        case $BASE_RULES in
          true) check+=(--base-rules) ;;
          false) ;;
          *) echo "::error::base-rules must be true or false."; exit 2 ;;
        esac
        if [[ -n $SARIF_FILE ]]; then
          # The second run gives the log, the annotations and the exit code.
          GITHUB_ACTIONS=false "${check[@]}" --format sarif >"$SARIF_FILE" || true
        fi
        "${check[@]}"
