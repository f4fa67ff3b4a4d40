"""Facts about how programs read their arguments. Data only.

A key is a program, or a program and its subcommands. Names in a string are split on blanks;
`a, b` in a key stands for both.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def keys(text: str) -> frozenset[str]:
    """Split a list on commas, since these names may hold a blank."""
    return frozenset(key.strip() for key in text.split(","))


def spread(table: Mapping[str, _T]) -> dict[str, _T]:
    """Give each of a key's alternatives an entry of its own."""
    return {key.strip(): value for group, value in table.items() for key in group.split(",")}


def name_sets(table: Mapping[str, str]) -> dict[str, frozenset[str]]:
    return spread({group: names(text) for group, text in table.items()})


# Programs that take another's arguments.
ALIASES = spread(
    {
        "gawk, mawk, nawk": "awk",
        "gsed": "sed",
        "doas": "sudo",
        "gfind": "find",
        "gtar, bsdtar": "tar",
        "gtimeout": "timeout",
        "egrep, fgrep, ggrep": "grep",
        "fdfind": "fd",
        "gojq, jaq": "jq",
        "podman, nerdctl": "docker",
        "podman-compose": "docker-compose",
        "oc": "kubectl",
        "tofu, terragrunt": "terraform",
        "mariadb": "mysql",
        "mongo": "mongosh",
        "valkey-cli": "redis-cli",
        "nodejs": "node",
        "pypy, ipython": "python",
        "ncat, netcat": "nc",
        "mamba, micromamba": "conda",
        "yum, microdnf": "dnf",
        "apt-get, aptitude": "apt",
        "ip6tables, iptables-legacy, iptables-nft": "iptables",
        "gmake": "make",
        "flyctl": "fly",
        ".": "source",
    }
)
# Programs whose name may end in a version, as in python3.11.
VERSIONED = names("python pypy ipython pip perl ruby php lua node")
SYSTEM_FOLDERS = names("/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin")

# Options that take a value.
VALUED = name_sets(
    {
        "sudo": "-a -c -u -g -h -p -C -D -R -T -U -r -t --user --group --chdir --prompt",
        "env": "-a -P -u -C -S --unset --chdir --split-string",
        "timeout": "-s -k --signal --kill-after",
        "nice, ionice": "-n -c --adjustment",
        "time": "-f -o --format --output",
        "stdbuf": "-i -o -e",
        "exec": "-a",
        "watch": "-n -q --interval",
        "flock": "-w -E -c --timeout --command",
        "xargs": "-I -J -R -S -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file",
        "parallel": "-j -n -N -a -S --jobs",
        "strace, ltrace": "-e -o -p -s",
        "nsenter": "-t --target",
        "su, runuser, script": "-c -s -u -g --command --shell",
        "sshpass": "-p -f",
        "ssh": "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w",
        "scp, sftp": "-c -F -i -J -l -o -P -S -b",
        "rsync": "-e -f --rsh --exclude --include --exclude-from --files-from --filter --port",
        "nc": "-p -w -e -c -s -i -q -x -X --exec --sh-exec",
        "sh, bash, zsh, dash, ksh, ash, fish, csh, tcsh": "-o -O --rcfile --init-file",
        "python": "-c -m -W -X",
        "node, bun, tsx, ts-node": "-e -p -r --eval --print --require --import --loader",
        "perl, ruby": "-e -E -I -M -r",
        "php": "-r -f -d -S -t",
        "lua, Rscript, julia, osascript, expect": "-e -c",
        "pwsh, powershell": "-c -Command -File -EncodedCommand",
        "awk": "-F -v -f -e -i -l -E --field-separator --assign --file --source --include",
        "sed": "-e -f -l --expression --file",
        "jq": "-f -L --indent --from-file",
        "yq": "-o -p -I --output-format --input-format --indent",
        "grep, git grep": "-e -f -m -A -B -C --regexp --file --include --exclude --exclude-dir",
        "rg": """-e -f -g -t -T -m -A -B -C -r -M -j --regexp --file --glob --type --max-count
            --pre --replace --context --max-depth --sort""",
        "fd": "-e -t -d -E -S --extension --type --max-depth --exclude --changed-within",
        "head, tail": "-n -c --lines --bytes",
        "cut": "-d -f -c -b",
        "sort": "-k -t -o -S -T --key --field-separator --output",
        "uniq": "-f -s -w",
        "shuf": "-n -i -o",
        "xxd": "-l -s -c -g -o",
        "tree": "-L -I -P -o -H",
        "date": "-d -r -f -s -v --date --set --reference",
        "iconv, pandoc": "-f -t -o --output",
        "gcc, zstd, gpg": "-o --output",
        "pg_dump": "-f --file",
        "base64": "-w -o -b",
        "json.tool": "--indent",
        "cp, mv, ln": "-t -S --target-directory --suffix",
        "install": "-m -o -g -t --mode --owner --group --target-directory",
        "mkdir": "-m --mode",
        "touch": "-d -r -t",
        "truncate, shred": "-s -n -r --size --iterations",
        "tar": "-f -C -T -X -I --file --directory --exclude --strip-components",
        "unzip": "-d -P -x",
        "gzip, gunzip, xz, unxz": "-S --suffix",
        "patch": "-p -i -o -d --input --output --directory",
        "mktemp": "-p",
        "crontab": "-u",
        "pkill, killall": "-u -U -s --signal --user",
        "ping, ping6": "-c -i -W -w -s -t -I",
        "mail, mailx, mutt": "-s -a -A -r -c -b",
        "ssh-keygen": "-t -f -N -C -b -F -R -E -P",
        "curl": """-A -b -c -C -d -D -e -E -F -H -K -m -o -r -T -u -U -w -x -X -y -Y -z -Q
            --header --data --data-raw --data-binary --data-ascii --data-urlencode --json --form
            --form-string --output --output-dir --request --user --user-agent --referer --cookie
            --cookie-jar --max-time --connect-timeout --retry --retry-delay --retry-max-time
            --write-out --upload-file --url --proxy --cacert --cert --key --resolve --connect-to
            --range --dump-header --config --max-redirs --limit-rate --proto --oauth2-bearer
            --unix-socket
            --url-query --noproxy --socks5 --socks5-hostname --trace --trace-ascii --stderr""",
        "wget": """-O -o -a -P -i -t -T -U -e -w -l -A -R --output-document --output-file --header
            --directory-prefix --post-data --post-file --body-data --body-file --method --tries
            --timeout --user-agent --user --password --input-file""",
        "psql": "-h -p -U -d -c -f -o -v -F -P -L --host --port --username --dbname --command",
        "mysql, mysqladmin": "-h -P -u -D -e -S --host --port --user --database --execute",
        "sqlite3, duckdb": "-cmd -init -separator -nullvalue -newline -c",
        "mongosh": "-u -p -f --eval --host --port --file --username --password",
        "redis-cli": "-h -p -a -n -u -s --user --pass --pattern --eval --rdb",
        "clickhouse-client, cqlsh, sqlcmd, snowsql": "-q -Q -e -h -S -d --query --execute --host",
        "git": "-C -c --git-dir --work-tree --namespace --config-env",
        "git commit, git merge, git stash, git notes": "-m -F --message --file --author --date",
        "git tag": "-m -F --message --sort --format --contains --points-at --merged --no-merged",
        "git branch": """-u --sort --format --contains --no-contains --points-at --merged
            --no-merged""",
        "git log, git show, git diff, git rev-list": """-n -S -G -L --grep --since --until --after
            --before --author --max-count""",
        "git blame": "-L",
        "git checkout, git switch, git worktree": "-b -B -c",
        "git clone": "-b -o -c -u --branch --depth --origin --config --filter",
        "git fetch, git pull, git push": "-o --depth",
        "git config": "-f --file --type --default",
        "git clean": "-e --exclude",
        "git rebase": "-x --exec --onto",
        "git archive": "-o --output --format --prefix",
        "gh, glab": """-R -t -b -q -F -L --repo --title --body --body-file --jq --json
            --template --header --method --field --raw-field --input --limit --label --search
            --state --notes --hostname --dir --author --assignee --base --head""",
        "gh api, gh workflow run": "-H -X -f",
        "gh run list": "-w",
        "docker": "-H --host --context --config",
        "docker compose, docker-compose": "-f -p --file --project-name --profile --env-file",
        """docker run, docker create, docker exec, docker compose run, docker compose exec,
        docker-compose run, docker-compose exec, docker container run, docker container exec""": """
            -e -v -p -w -u -m -l -h --env --volume --publish --workdir --user --name --network
            --net --mount --entrypoint --env-file --platform --pid --ipc --cap-add --cap-drop
            --device --security-opt --restart --memory --cpus --gpus --label --add-host""",
        "kubectl": """-n -l -o -c -s --namespace --context --kubeconfig --cluster --selector
            --output --container --server --as --field-selector --request-timeout""",
        "helm": "-n -f -o --namespace --kube-context --kubeconfig --values --set --version",
        "aws": """--profile --region --output --query --endpoint-url --exclude --include --bucket
            --key""",
        "gcloud": "--project --zone --region --format --filter --account",
        "az": "-g -n -o --resource-group --name --output --query --subscription",
        "systemctl": "-t -p -n -H --type --state --property --host",
        "npm, pnpm, yarn": "-C --prefix --workspace --filter --cwd --registry",
        "npx, npm exec, uvx": "-p -c --package --call --from --with",
        "uv run, conda run": "-n -p --name --with --python --project --extra --group --directory",
        "pip": "-r -i -c --requirement --index-url --format",
        "apt": "-o -t",
        "make": "-C -f --directory --file",
        "pytest": "-k -m -p -c -o -n -W --maxfail --rootdir",
        "ip": "-n -f",
        "printf": "-v",
        "read": "-p -d -n -t -u",
    }
)
# Options that take a value only within their own word.
ATTACHED = {("date", "-I")}
# Options that take no value, and so may stand before a subcommand or a wrapped command.
SWITCHES = names(
    """--no-pager -P --no-optional-locks --literal-pathspecs --bare --quiet --silent --verbose
    --debug --json --no-color --user --system --global -g -q -qq -y -v -4 -6 -s -br -brief -j -o
    -chdir --no-cli-pager --null --no-run-if-empty --replace --foreground --preserve-status
    --preserve-env --non-interactive --ignore-environment
    --no-paginate --offline --no-cache-dir --all-namespaces -A -r -m --full --plain --no-legend"""
)
# Programs whose long options begin with one dash.
ONE_DASH = names(
    """find go gofmt terraform sqlite3 duckdb openssl ffmpeg ffprobe java ip pwsh powershell
    kill test [ [[ xcodebuild keytool exiftool convert magick identify vault"""
)
# Programs that take everything after their first operand as operands.
OPTIONS_FIRST = names("echo printf redis-cli source eval")

# Programs and subcommands that a subcommand follows.
SUBCOMMANDS = keys(
    """7z, resolvectl, helm dependency,
    git, docker, docker-compose, kubectl, helm, npm, pnpm, yarn, bun, pip, pipx, uv, poetry,
    pipenv, pdm, hatch, conda, cargo, rustup, go, gem, bundle, composer, dotnet, brew, apt,
    apt-cache, apt-mark, dnf, apk, zypper, snap, flatpak, systemctl, launchctl, terraform,
    pulumi, gsutil, bq, rclone, svn, hg, gh, glab, aws, gcloud, az, doctl, heroku, fly, vercel,
    netlify, firebase, wrangler, vault, openssl, ruff, deno, tmux, pm2, supervisorctl, minikube,
    kind, eksctl, vagrant, virsh, zfs, zpool, ufw, nft, ip, redis-cli, pyenv, rbenv, nvm, asdf,
    mise, defaults, diskutil, ollama, hermes, timedatectl, hostnamectl, loginctl, etcdctl,
    restic, borg, argocd, pre-commit, dvc, security, git stash, git remote, git worktree,
    git submodule, git notes, git bisect, git lfs, git reflog, git sparse-checkout, git bundle,
    docker compose, docker container, docker image, docker volume, docker network,
    docker system, docker context, docker buildx, docker builder, docker service, docker stack,
    docker node, docker swarm, docker manifest, docker secret, docker plugin, gh pr, gh issue,
    gh repo, gh run, gh workflow, gh release, gh gist, gh auth, gh secret, gh label,
    gh variable, gh cache, gh config, gh alias, gh extension, gh org, gh project, gh ssh-key,
    gh ruleset, gh codespace, glab mr, glab issue, glab repo, glab ci, glab release,
    kubectl config, kubectl rollout, kubectl auth, helm repo, npm config, npm cache, npm pkg,
    pnpm config, yarn config, pip config, pip cache, uv pip, uv tool, uv python, poetry env,
    conda env, go mod, brew services, terraform state, terraform workspace, terraform providers,
    rustup toolchain, rustup target, rustup component, pulumi stack, vault kv, redis-cli config,
    ip a, ip addr, ip address, ip l, ip link, ip r, ip route, ip n, ip neigh, ip rule,
    hermes cron, hermes gateway, hermes sessions, hermes skills, hermes plugins, hermes tools,
    hermes profile, hermes config, hermes memory, hermes mcp, hermes kanban, tailscale, wg, chronyc,
    networkctl, coredumpctl, machinectl, localectl, mullvad, fail2ban-client, certbot, vcgencmd,
    himalaya, himalaya envelope, himalaya folder, himalaya account"""
)
# Programs with an open set of groups, and how many subcommands they take at most.
CLOUD_DEPTH = {"aws": 2, "gcloud": 4, "az": 4, "doctl": 4, "eksctl": 2}
CLOUD_VERBS = names(
    """list describe show get read ls cat get-value get-iam-policy create delete update set add
    remove rm cp mv rsync deploy start stop restart ssh scp login purge destroy delete-batch"""
)


class Wrapper(NamedTuple):
    """A program that runs the command in its arguments."""

    skip: int = 0  # Operands before that command.
    joins: bool = False  # It hands them to a shell as one text.
    elsewhere: bool = False  # They run on another machine or in a container.


WRAPPERS = spread(
    {
        """sudo, pkexec, env, command, builtin, exec, nohup, nice, ionice, time, stdbuf,
        setsid, xargs, busybox, caffeinate, unbuffer, strace, ltrace, sshpass, unshare, nsenter,
        xvfb-run, npx, uvx, bunx, systemd-run, fakeroot, proxychains, torsocks, uv run,
        poetry run, pipenv run, pdm run, hatch run, pipx run, conda run, bundle exec, npm exec,
        pnpm exec, pnpm dlx, yarn dlx""": Wrapper(),
        "timeout, flock, chroot, taskset, chrt, gosu, su-exec": Wrapper(skip=1),
        "eval, watch, parallel, git submodule foreach": Wrapper(joins=True),
        "ssh": Wrapper(skip=1, joins=True, elsewhere=True),
        """docker run, docker exec, docker container run, docker container exec,
        docker compose run, docker compose exec, docker-compose run, docker-compose exec,
        kubectl exec""": Wrapper(skip=1, elsewhere=True),
    }
)
# Options after which a program's remaining arguments are a command, up to `;` or `+`.
RUN_OPTIONS = name_sets({"find": "-exec -execdir -ok -okdir", "fd": "-x -X --exec --exec-batch"})

SHELLS = names("sh bash zsh dash ksh ash fish csh tcsh")
# Programs that run their first operand, or else their input, unless one of these options is given.
INTERPRETERS = name_sets(
    {
        ", ".join(SHELLS): "-c",
        "source": "",
        "python": "-c -m",
        "node, tsx, ts-node": "-e -p --eval --print",
        "perl, ruby": "-e -E",
        "php": "-r -f -S",
        "lua, Rscript, julia, osascript, expect, tclsh": "-e -c",
        "pwsh, powershell": "-c -Command -File -EncodedCommand",
    }
)
# Options whose value is a shell command.
SHELL_OPTIONS = name_sets(
    {
        "su, runuser, script, flock": "-c --command",
        "env": "-S --split-string",
        "git rebase": "-x --exec",
        "npx, npm exec": "-c --call",
    }
)
# Database clients, and the options that carry a statement.
DATABASES = name_sets(
    {
        "psql": "-c --command",
        "mysql": "-e --execute",
        "sqlite3, duckdb": "-cmd -c",
        "mongosh": "--eval",
        "clickhouse-client, cqlsh, sqlcmd, snowsql": "-q -Q -e --query --execute",
    }
)
# Programs whose first operand is a program in their own language, unless an option gives it.
FILTERS = name_sets(
    {
        "sed": "-e -f --expression --file",
        "awk": "-e -f -E --source --file",
        "jq, yq": "-f --from-file",
    }
)
# Other options whose value is code, names code, or configures what runs.
CODE_OPTIONS = name_sets(
    {
        "git": "-c --config-env --exec-path --upload-pack --receive-pack --exec --extcmd --config",
        "git clone": "-c -u",
        "git difftool": "-x",
        "git grep": "-O --open-files-in-pager",
        "ssh, scp, sftp": "-o -F -S -b",
        "rsync": "-e --rsh --rsync-path",
        "tar": "-I --use-compress-program --to-command --checkpoint-action --rsh-command",
        "rg": "--pre --hostname-bin",
        "sort": "--compress-program",
        "split": "--filter",
        "nc": "-e -c --exec --sh-exec",
        "curl": "-K --config",
        "wget": "-e --execute --use-askpass",
        "make": "-f --file --eval",
        "pytest": "-p -c -o",
        "apt": "-o",
        "awk": "-i -l --include --load",
        "node, bun, tsx, ts-node, ruby, perl": "-e -r -M -I --eval --require --import --loader",
        "php": "-d",
        "psql, mongosh": "-f --file -v",
        "sqlite3, duckdb": "-init",
        "redis-cli": "--eval",
        "docker, docker-compose": "--entrypoint --health-cmd",
        "npx, uvx, uv run": "-p --package --from --with",
        "printf": "-v",
        "zip": "-T --unzip-command",
        "man, less": "-P --pager",
        "vim, vi, nvim, ex, emacs, gdb, R": "-c -e -S --cmd --eval",
        "gcloud, az, ansible, vagrant": "-a -c --command --scripts --args",
    }
)
# Programs whose every argument is code, a name that the shell evaluates, or a program.
CODE_PROGRAMS = names(
    """eval let trap alias unset read mapfile readarray getopts set shopt enable hash bind complete
    compgen fc su runuser at batch crontab tmux screen socat watch parallel dc"""
) | {"git filter-branch", "git submodule foreach", "git bisect run", "deno eval"}
# Programs whose first operand names what they run.
RUNNERS = keys(
    """npm run, npm run-script, pnpm run, yarn run, bun run, go run, deno run, java, rake, gradle,
    gradlew, mvn, task, ansible-playbook, redis-cli eval, docker run, docker container run"""
)
DECLARERS = names("export declare typeset local readonly")
# Variables that decide which code runs, as globs on the name in capitals.
CODE_VARIABLES = names(
    """*PAGER *EDITOR *ASKPASS *_COMMAND *_CMD *_OPTS *_OPTIONS *OPT *FLAGS *_PROXY *CONFIG
    *_CONFIG_* *GETRC PATH PYTHONPATH NODE_PATH CLASSPATH GEM_PATH GOPATH CDPATH FPATH AWK*PATH
    GCONV_PATH LD_* DYLD_* BASH_* SSH_* PIP_* UV_* GIT_SSH GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_DIR
    GIT_TEMPLATE_DIR GIT_TRACE* GIT_ALLOW_PROTOCOL PERL5* RUBYLIB PYTHONSTARTUP PYTHONHOME
    PYTHONBREAKPOINT PYTHONWARNINGS LESS LESSOPEN LESSCLOSE PS[0-4] ENV IFS HOME SHELL SHELLOPTS
    VISUAL BROWSER ZDOTDIR CC CXX RSYNC_RSH RUSTC* CURL_HOME SSLKEYLOGFILE"""
)
# Long options that carry code in whichever program has them.
COMMON_CODE_OPTIONS = names("--eval --exec --execute --command --cmd --script --shell --sql")
# Programs that hand what follows `--` to another program, as its options.
FORWARDERS = names("npm pnpm yarn bun cargo gh tox nox dotnet")
# Options whose value names a file to send if it begins with @ or <.
FILE_MARK_OPTIONS = name_sets(
    {
        "curl": "-d -F -H -w --data --data-ascii --data-binary --json --form --header --write-out",
        "gh": "-F --field",
    }
)
