"""What command patterns need to know about common tools' command lines."""


def _sets(table: dict[str, str]) -> dict[str, frozenset[str]]:
    return {name: frozenset(options.split()) for names, options in table.items() for name in names.split(",")}


VALUE_OPTIONS = _sets(
    {
        "git": "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
        "git commit": "-m --message -F --file -C -c --author --date -t --template --fixup --squash --trailer"
        " --reuse-message --reedit-message --cleanup",
        "git push": "-o --push-option --repo --receive-pack --exec",
        "git merge,git pull,git rebase": "-m --message -F --file -s --strategy -X --strategy-option --onto"
        " -x --exec",
        "git tag,git notes": "-m --message -F --file -u",
        "git stash": "-m --message",
        "git checkout": "-b -B --orphan",
        "git switch": "-c -C --create --orphan",
        "git restore": "-s --source",
        "git clean": "-e --exclude",
        "git clone": "-b --branch -o --origin --depth -c --config",
        "git log,git show,git diff": "--grep --author -S -G -n -L --since --until",
        "git grep": "-e -f -A -B -C",
        "hdr": "--root",
        "pip": "--python --log --proxy --retries --timeout --exists-action --trusted-host --cert"
        " --client-cert --cache-dir --use-feature --use-deprecated --keyring-provider -r --requirement"
        " -c --constraint -e --editable -t --target -i --index-url --extra-index-url -f --find-links",
        "uv": "--directory --project --config-file --cache-dir --color -p --python --with --group --extra"
        " --package --index --allow-insecure-host --python-preference",
        "poetry": "-C --directory -P --project -G --group",
        "npm": "--prefix -C -w --workspace --registry --loglevel --userconfig --cache --tag --omit --include"
        " --access --otp --location -m --message",
        "pnpm": "-C --dir -F --filter --registry --loglevel --reporter --store-dir",
        "yarn": "--cwd --registry --cache-folder --modules-folder --mutex --network-timeout",
        "cargo": "-C -Z --config --color --manifest-path -p --package -F --features --target -j --jobs",
        "go": "-C -o -run -tags -ldflags",
        "make,gmake": "-C --directory -f --file --makefile -I --include-dir -o -W",
        "just": "-f --justfile -d --working-directory",
        "docker,podman": "-H --host --context --config --log-level --tlscacert --tlscert --tlskey",
        "docker compose,podman compose,docker-compose": "-f --file -p --project-name --profile --env-file"
        " --project-directory --progress --ansi",
        "docker run,docker exec,podman run": "-e --env -v --volume -p --publish -w --workdir -u --user"
        " --name --network --entrypoint",
        "kubectl,oc": "-n --namespace --context --kubeconfig --cluster --user -s --server --token --as"
        " --as-group --request-timeout -v -o --output -l --selector -c --container --filename",
        "helm": "-n --namespace --kube-context --kubeconfig -f --values --set --version",
        "gh": "-R --repo -t --title -b --body -F --body-file -H --head -B --base --notes --jq",
        "aws": "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout",
        "terraform,tofu": "-var -var-file -out -target -state",
        "apt,apt-get": "-o -c -t",
        "systemctl": "-H --host -M -t --type -p --property",
        "python": "-m -c -W -X",
        "pytest": "-k -m -p -c -o -n",
        "grep,rg": "-e --regexp -f --file -A -B -C -m -g",
        "sed": "-e --expression -f --file",
        "curl": "-X --request -H --header -d --data -o --output -u --user -F --form -A",
        "sudo": "-u --user -g --group",
    }
)
"""Options whose value may be the next word, by program or by program and subcommand."""

ATTACHED_VALUE_OPTIONS = _sets({"git commit,git status": "-u -S"})
"""Options whose value, if any, is the rest of the word: `-uno` holds no `-n`."""

SINGLE_DASH_WORDS = frozenset(
    [
        "terraform",
        "tofu",
        "terragrunt",
        "packer",
        "go",
        "gofmt",
        "find",
        "java",
        "javac",
        "gcc",
        "clang",
        "xcodebuild",
        "ffmpeg",
        "openssl",
    ]
)
"""Programs for which `-abc` is one option, not three."""

LISTS_FOLLOW = frozenset(
    [
        "make",
        "gmake",
        "just",
        "task",
        "mvn",
        "mvnw",
        "gradle",
        "gradlew",
        "rake",
        "ninja",
        "rm",
        "cat",
        "chmod",
        "chown",
        "touch",
        "kill",
        "pkill",
        "killall",
        "curl",
        "wget",
        "pytest",
        "dd",
        "install",
        "uninstall",
        "add",
        "remove",
        "push",
        "checkout",
        "restore",
    ]
)
"""Programs and subcommands that take a list, in which a pattern's next words may stand anywhere."""
