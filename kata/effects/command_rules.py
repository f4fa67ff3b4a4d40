"""What programs do. Data only. Whatever is not listed here is `unknown`.

In the first three tables a key is a program or a group, and its value lists the subcommands.
"""

from ..model.spec import Effect
from ..shell.programs import keys, name_sets, names, spread

_WRITE, _EXTERNAL, _UNKNOWN = Effect.WRITE, Effect.EXTERNAL, Effect.UNKNOWN

_READS = {
    "": """: [ [[ test true false echo printf cd pushd popd dirs pwd read exit return break continue
        shift wait sleep set unset export declare typeset local readonly type which whereis whatis
        apropos man help jobs history times getopts mapfile readarray
        cat tac head tail less more nl wc cut paste join comm diff diff3 colordiff cmp sdiff sort
        uniq shuf tr rev fold fmt pr expand unexpand column col colrm seq yes expr bc factor numfmt
        tsort look od hexdump hd xxd strings base64 base32 basenc iconv envsubst grep rg ag ack sed
        awk jq yq xmllint json.tool bat batcat glow diffstat
        csvlook csvcut csvstat csvgrep csvjson
        zcat zgrep zegrep zdiff zless bzcat bzgrep xzcat xzgrep zstdcat lz4cat zipinfo zipgrep
        md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum
        ls dir vdir exa eza lsd tree find fd locate plocate mdfind mdls stat file du dust df duf
        readlink realpath basename dirname namei getfacl lsattr findmnt mountpoint mount
        whoami id groups who w users last lastlog logname tty hostname uname arch nproc uptime date
        cal locale printenv getent getconf lsb_release sw_vers system_profiler vm_stat free vmstat
        iostat mpstat pidstat top ps pstree pgrep pidof pmap pwdx lsof fuser lscpu lsblk lsusb lspci
        lsmod lsmem lshw lsns blkid dmesg journalctl sysctl sensors nvidia-smi getenforce uuidgen
        ss netstat ifconfig route arp dig host nslookup whois ping ping6 traceroute tracepath mtr
        curl nm objdump readelf ldd otool size cloc tokei scc shellcheck hadolint yamllint
        actionlint flake8 pyflakes pycodestyle pdfinfo ffprobe mediainfo identify dpkg-query
        ulimit umask alias pbpaste pg_isready pipdeptree atq tput clear
        env command builtin exec time timeout nice ionice stdbuf xargs sudo busybox watch eval
        timedatectl hostnamectl
        lslocks lsipc ipcs acpi upower lastb sestatus lpstat smartctl tasklist systeminfo ioreg""",
    "git": """status log show diff grep blame annotate shortlog describe rev-parse rev-list ls-files
        ls-tree ls-remote cat-file show-ref show-branch for-each-ref merge-base name-rev cherry
        whatchanged count-objects check-ignore check-attr check-ref-format diff-tree diff-files
        diff-index range-diff verify-commit verify-tag fsck var version branch tag config remote
        help reflog symbolic-ref submodule notes hash-object""",
    "git stash, git notes": "list show",
    "git remote": "show get-url",
    "git reflog": "show exists",
    "git worktree, git sparse-checkout": "list",
    "git submodule": "status summary",
    "git bisect": "log",
    "git bundle": "verify list-heads",
    "git lfs": "ls-files status env version",
    "gh": "status version search api",
    "gh pr, glab mr": "list view diff checks status",
    """gh issue, gh repo, gh release, gh workflow, gh gist, gh ruleset, gh project, glab issue,
    glab repo, glab ci, glab release""": "list view status",
    "gh run": "list view watch",
    "gh auth": "status",
    """gh secret, gh label, gh variable, gh cache, gh config, gh alias, gh extension, gh org,
    gh ssh-key, gh codespace""": "list get",
    "docker": "ps images logs inspect version info stats top port diff history search events",
    "docker compose, docker-compose": "ps logs config images top ls port version",
    """docker container, docker image, docker volume, docker network, docker context,
    docker buildx, docker service, docker stack, docker node, docker manifest, docker secret,
    docker plugin""": """ls list
        ps inspect logs history top stats port diff show services version du""",
    "docker system": "df info events",
    "kubectl": """get describe logs top version explain api-resources api-versions cluster-info
        events diff wait kustomize""",
    "kubectl config": "view current-context get-contexts get-clusters get-users",
    "kubectl rollout": "status history",
    "kubectl auth": "can-i whoami",
    "helm": "list ls status history get show search version env template lint",
    "helm repo": "list ls",
    "npm, pnpm": "ls list ll view info show outdated why explain root prefix whoami search audit",
    "yarn": "list info why outdated audit versions",
    "npm config, pnpm config, yarn config, pip config, npm pkg": "get list ls",
    "pip, uv pip": "list show freeze check index inspect tree",
    "pip cache": "dir info list",
    "uv tool, uv python, pipx, rustup toolchain, rustup target, rustup component": "list dir find",
    "poetry": "show check",
    "composer": "show info outdated licenses",
    "7z": "l t",
    "resolvectl": "status query",
    "helm dependency": "list",
    "poetry env, conda env, brew services": "list info",
    "conda": "list info search",
    "cargo": "tree metadata search version locate-project",
    "rustup": "show which",
    "go": "version env list doc",
    "go mod": "graph why verify",
    "gem": "list search info env contents outdated",
    "brew": "list ls info search outdated deps leaves uses config doctor",
    "apt, dnf, apk, zypper, snap, flatpak": """list show info search policy depends repolist
        provides""",
    "apt-cache": "search show policy depends rdepends madison showpkg",
    "apt-mark": "showhold showmanual showauto",
    "systemctl": """status show cat is-active is-enabled is-failed is-system-running list-units
        list-unit-files list-timers list-sockets list-dependencies list-jobs get-default""",
    "timedatectl, hostnamectl, loginctl": "status show list-timezones list-sessions list-users",
    "launchctl, diskutil, zfs, zpool, virsh, nft": "list info status print get",
    "ufw, supervisorctl, minikube": "status version",
    "terraform": "show output version validate graph providers",
    "terraform state, terraform workspace": "list show",
    "aws s3": "ls",
    "aws configure": "list get list-profiles",
    "aws logs": "tail filter-log-events",
    "aws dynamodb": "scan query",
    "gsutil, bq, rclone": "ls lsd lsl cat du stat show size listremotes version",
    "svn, hg": "status st log diff info blame cat list",
    "openssl": "version x509 dgst sha256 sha1 md5 rand verify base64 s_client ciphers",
    "ruff": "check rule version",
    "ollama": "list ls show ps",
    "kind": "get version",
    "pyenv, rbenv, nvm, asdf, mise": "version versions ls list current which",
    "defaults": "read domains",
    "ip": "a addr address l link r route n neigh rule",
    "ip a, ip addr, ip address, ip l, ip link": "show list ls",
    "ip r, ip route, ip n, ip neigh, ip rule": "show list ls get",
    "redis-cli": """get mget keys scan exists ttl type info ping dbsize hget hgetall hkeys hlen llen
        lrange smembers scard zrange zcard strlen xlen xrange""",
    "redis-cli config": "get",
    "hermes": "status version logs insights",
    """hermes cron, hermes gateway, hermes sessions, hermes skills, hermes plugins, hermes tools,
    hermes profile, hermes config, hermes memory, hermes mcp, hermes kanban""": """list ls status
        show stats""",
    "tailscale": "status ip version netcheck",
    "wg": "show",
    "restic": "snapshots stats ls version",
    "borg": "list info",
    "vagrant": "global-status version",
    "fly, heroku, netlify": "status releases logs",
    "dvc": "status diff",
    "chronyc": "tracking sources sourcestats",
    "networkctl, coredumpctl, machinectl, localectl, mullvad, fail2ban-client": "list status",
    "certbot": "certificates",
    "vcgencmd": "measure_temp measure_volts measure_clock get_throttled",
    "himalaya envelope, himalaya folder, himalaya account": "list",
    "tmux": "ls list-sessions list-windows list-panes",
    "pm2": "list ls status logs show ps jlist describe",
}
_WRITES = {
    "": """cp mv rm rmdir mkdir touch ln unlink install chmod chown chgrp chattr setfacl truncate
        tee dd shred split csplit mktemp mkfifo rename sync fallocate patch sponge dos2unix unix2dos
        trash trash-put tar zip unzip gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd rsync wget
        black isort autopep8 yapf gofmt goimports rustfmt shfmt clang-format pandoc pdftotext ffmpeg
        convert magick mogrify optipng ssh-keygen ctags strip venv sqlite3""",
    "git": """add rm mv commit checkout switch restore reset revert merge rebase cherry-pick stash
        apply am clean init clone fetch pull gc prune repack archive format-patch update-ref
        update-index""",
    "git stash": "push save pop apply drop clear branch",
    "git remote": "add remove rm rename set-url set-head prune update",
    "git worktree": "add remove prune move lock unlock",
    "git submodule": "add init update sync deinit",
    "git notes": "add append remove",
    "git reflog": "expire delete",
    "git bisect": "start good bad reset skip",
    "git bundle": "create",
    "git lfs": "track untrack pull fetch",
    "git sparse-checkout": "set add init disable",
    "gh pr": "checkout",
    "gh repo, gh gist": "clone",
    "gh run, gh release": "download",
    "gh config, npm config, pnpm config, yarn config, pip config, npm pkg": "set unset delete",
    "kubectl config": "use-context set-context",
    "helm": "pull create package",
    "helm repo": "add update remove",
    "cargo": "fmt new init",
    "go": "fmt",
    "7z": "a x e",
    "go mod": "init edit",
    "ruff": "format clean",
    "terraform": "fmt",
    "openssl": "req genrsa genpkey rsa enc",
}
_EXTERNALS = {
    "": """python node perl ruby php lua Rscript julia java deno bun tsx ts-node sh bash zsh dash
        ksh ash fish source npx uvx bunx pytest unittest tox nox mypy pylint coverage sphinx-build
        http.server django-admin flask uvicorn gunicorn celery alembic twine jest vitest mocha tsc
        eslint prettier webpack vite playwright rspec rails rake phpunit make just cmake ninja bazel
        mvn gradle gcc g++ cc clang rustc javac yarn ansible ansible-playbook
        ssh scp sftp nc socat telnet ftp mail mailx mutt sendmail http https
        psql mysql mongosh pg_dump pg_restore mysqldump mysqladmin createdb dropdb
        kill pkill killall renice nohup setsid service crontab at shutdown reboot halt poweroff
        umount iptables useradd userdel usermod dpkg rpm pacman open xdg-open notify-send pbcopy""",
    "git": "push send-email",
    "go mod": "tidy download vendor",
    "gh pr, gh issue, glab mr, glab issue": "create edit close reopen merge comment review ready",
    "gh repo, gh release, gh gist, gh label": "create edit delete fork upload sync archive",
    "gh run, gh workflow": "run rerun cancel enable disable delete",
    "gh secret, gh variable": "set delete",
    "docker, docker compose, docker-compose, docker container": """run exec build start stop restart
        kill rm rmi pull push tag up down create cp login prune""",
    "docker image, docker volume, docker network, docker system": "create rm prune",
    "docker buildx": "build",
    "kubectl": """apply create delete edit patch replace scale set label annotate exec run expose cp
        drain cordon uncordon port-forward""",
    "kubectl rollout": "restart undo pause resume",
    "helm": "install upgrade uninstall rollback",
    "npm, pnpm, yarn, bun": """install i ci add remove uninstall update run run-script test t start
        build lint dev exec dlx publish pack version link""",
    "pip, uv pip, pipx, conda, gem, brew, apt, dnf, apk, snap": """install uninstall remove purge
        update upgrade add run""",
    "uv, poetry, pipenv, pdm, hatch, bundle, composer": """run exec install sync add remove lock
        build""",
    "cargo, go, deno, dotnet": "build run test bench check clippy vet install generate publish get",
    "systemctl, supervisorctl, pm2": "start stop restart reload enable disable daemon-reload",
    "terraform": "init plan apply destroy import",
    "aws s3, gsutil, rclone": "cp copy mv rm sync mb rb",
    "redis-cli": "set del expire incr hset lpush rpush publish flushall flushdb",
    "pre-commit": "run",
}
EFFECTS = {
    f"{group} {name}".strip(): effect
    for effect, table in ((Effect.READ, _READS), (_WRITE, _WRITES), (_EXTERNAL, _EXTERNALS))
    for group, subcommands in name_sets(table).items()
    for name in subcommands
}

# Options with which a program only looks, whatever it would do without them.
READ_OPTIONS = name_sets(
    {
        "git clean, git add, git rm, git mv, git prune, git remote prune": "-n --dry-run",
        "git commit": "--dry-run",
        "git apply": "--check --stat --numstat --summary",
        "git format-patch": "--stdout",
        "tar": "-t --list -O --to-stdout",
        "unzip": "-l -t -p -Z -v",
        "gzip, gunzip, bzip2, bunzip2, xz, unxz, zstd, unzstd": "-c -l -t --stdout --list --test",
        "rsync": "-n --dry-run --list-only",
        "patch": "--dry-run",
        "black, isort, ruff format, rustfmt, cargo fmt, prettier": "--check --check-only --diff",
        "gofmt, goimports, shfmt": "-l -d",
        "terraform fmt": "-check",
        "crontab": "-l",
        "kill": "-l -0",
        "dpkg": "-l -L -s -S -c -I --list --listfiles --status --get-selections "
        "--print-architecture",
        "rpm": "-q --query",
        "pacman": "-Q",
        "iptables": "-L -S --list --list-rules",
        "fdisk": "-l",
        "swapon": "--show -s",
        "ldconfig": "-p",
        "ssh-add": "-l -L",
        "ssh-keygen": "-l -y -F",
        "service": "--status-all",
        "systemctl": "--failed",
        "nginx": "-t -T",
        "nc": "-z",
        "apt upgrade, apt install, apt remove": "-s --simulate --dry-run",
        "sh, bash, zsh, dash": "-n",
        "brew": "--prefix",
        "dotnet": "--info --list-sdks",
        "openssl req, openssl rsa": "-noout",
        "gpg": "-k -K --list-keys --list-secret-keys --verify --fingerprint",
        "redis-cli": "--scan",
    }
)
# A lone one of these prints a version. Elsewhere only `--version` is trusted to.
VERSION_OPTIONS = name_sets(
    {
        """node, npm, pnpm, yarn, bun, ruby, perl, php, docker, mvn, gradle, gcc, clang, nginx,
        tsc, terraform""": "-v",
        "python, pip, ssh, cargo, rustc, psql, mysql, uv, tmux": "-V",
        "java, javac, ffmpeg, terraform": "-version",
    }
)

# Options that make a program do more. A long one counts however it is shortened.
_RAISING = {
    _WRITE: {
        "sort, shuf, iconv, base64, tree, sdiff, time, zstd, patch": "-o --output",
        "tree": "-R",
        "scc": "-o --output --format-multi",
        "cloc": "--out --report-file --csv --sql --counted --ignored",
        "less": "-o -O --log-file --LOG-FILE",
        "sed": "-i -I --in-place",
        "yq": "-i -s --inplace --in-place --split-exp",
        "xmllint, flake8, ffprobe, pipdeptree": "-o --output --output-file",
        "find": "-delete -fprint -fprint0 -fprintf -fls",
        "file": "-C --compile",
        "history": "-c -d -w -a",
        "journalctl": "--vacuum-time --vacuum-size --vacuum-files --rotate --flush --cursor-file",
        "git": "--output",
        "git branch": """-d -D -m -M -c -C -u -f -t --delete --move --copy --set-upstream-to --track
            --unset-upstream --edit-description --force""",
        "git tag": "-d -a -s -m -F -f --delete --annotate --sign --force",
        "git config": "--unset --unset-all --add --replace-all --rename-section --remove-section",
        "git symbolic-ref": "-d --delete",
        "git hash-object": "-w",
        "git fsck": "--lost-found",
        "git apply": "--apply",
        "gofmt, goimports, shfmt, go env, prettier": "-w -u --write",
        "pip": "--log --report",
        "go list": "-mod",
        "wget": "-r -m --recursive --mirror",
        "ruff check": "-o --fix --fix-only --add-noqa --output-file",
        "tar": "-c -r -u -A --create --append --update --delete --index-file",
        "rsync": "--log-file --write-batch",
        "docker compose config, docker-compose config": "-o --output",
        "kubectl cluster-info": "--output-directory",
        "helm template": "--output-dir --dependency-update",
        "openssl": "-out -keyout -writerand -sess_out -CAcreateserial -keylogfile",
        "ssh-keygen": "-R -p -t",
        "gpg": "-o --output --import",
        "ss": "-D --diag",
        "blkid": "-g -w",
        "nvidia-smi": "-f --filename",
        "identify": "-write",
        "curl": """-o -O -c -D -J --output --remote-name --remote-name-all --cookie-jar --output-dir
            --dump-header --create-dirs --trace --trace-ascii --stderr --etag-save""",
    },
    _EXTERNAL: {
        "date": "-s --set",
        "hostname": "-F -b --file",
        "sysctl": "-w -p -f --write --load --system",
        "dmesg": "-c -C -n -D -E --clear --read-clear --console-level --console-off",
        "ss, fuser": "-K -k --kill",
        "mount": "-a -o --all --options",
        "arp": "-d -s -f",
        "ping, ping6": "-f -p",
        "dig": "-f",
        "lastlog": "-C -S --clear --set",
        "iptables": "-F -Z -X --flush --zero",
        "crontab": "-r -e",
        "dpkg": "-i -r -P --install --remove --purge",
        "gh, glab": "--web",
        "gh pr, gh issue, gh repo, gh run view, gh release, gh workflow, gh search, git help": "-w",
        "ruff": "-w --watch",
        "nc": "-l -e -c",
        "nginx": "-s -g",
        "rpm": "-U -e --upgrade --erase --install",
        "ssh-add": "-d -D",
        "docker buildx inspect": "--bootstrap",
        "npm audit, pnpm audit": "--fix",
        "curl": """-d -F -T -Q --data --data-raw --data-binary --data-ascii --data-urlencode --json
            --form --form-string --upload-file --quote --mail-rcpt""",
        "wget": "--post-data --post-file --body-data --body-file --method",
        "tar": "-F --info-script --new-volume-script",
        "pandoc": "-F -L --filter --lua-filter --pdf-engine",
        "helm": "--post-renderer",
        "go": "-toolexec -exec -export",
        "git": "--ext-diff --open-files-in-pager",
    },
    _UNKNOWN: {
        "git": "--config-env --exec-path --upload-pack --receive-pack --exec --template",
        "git clone": "-c -u --config",
        "git grep": "-O",
        "git config": "-e --edit",
        "git rebase": "-x -i --interactive",
        "declare, typeset, local, export, readonly": "-n -i",
        "mapfile, readarray": "-C",
        "jobs": "-x",
        "pip": "--python",
        "kubectl kustomize": "-o --output --enable-helm --enable-alpha-plugins --enable-exec",
        "sort": "--compress-program",
        "sdiff": "--diff-program",
        "diff3": "--diff-program",
        "split": "--filter",
        "install": "--strip-program",
        "rg": "--pre --hostname-bin",
        "ag, ack, bat, batcat, man": "--pager --ackrc --html",
        "man": "-P -H -C",
        "sed": "-f --file",
        "awk": """-f -E -l -W -o -p -d --file --exec --load --profile --pretty-print
            --dump-variables""",
        "tar": "-I --use-compress-program --to-command --checkpoint-action --rsh-command",
        "zip": "-T --unzip-command",
        "rsync": "-e --rsh --rsync-path",
        "xmllint": "--shell",
        "sudo": "-e --edit",
        "env": "-S --split-string",
        "sh, bash, zsh, dash": "-i --rcfile --init-file",
        "sqlite3": "-init -A",
        "psql": "-f -o -L --file --output --log-file",
        "mysql": "--init-command --tee --pager",
        "redis-cli": "-x --eval --rdb --pipe",
        "kubectl, helm": "--kubeconfig",
        "ip": "-b -batch",
        "apt, apt-cache": "-o -c",
        "rpm": "-E --eval --pipe",
        "ssh-keygen": "-D",
        "printf": "-v",
    },
}
RAISING_OPTIONS: dict[str, dict[str, Effect]] = {}
for _effect, _table in _RAISING.items():
    for _group, _options in _table.items():
        for _key in keys(_group):
            RAISING_OPTIONS.setdefault(_key, {}).update(dict.fromkeys(names(_options), _effect))

# Programs with too many options to list the risky ones: any other option is `unknown`.
HARMLESS_OPTIONS = name_sets(
    {
        "curl": """-s -S -f -L -I -i -v -k -H -A -e -m -w -u -G -g -4 -6 -N -b -r -q -X -# -C -z -l
            --silent --show-error --fail --fail-with-body --location --head --include --verbose
            --insecure --header --user-agent --referer --max-time --connect-timeout --write-out
            --user --get --globoff --compressed --retry --retry-delay --retry-max-time --request
            --retry-connrefused --retry-all-errors --http1.1 --http2 --http3 --no-buffer --cookie
            --range --url --max-redirs --cacert --resolve --no-progress-meter --progress-bar
            --unix-socket --tlsv1.2 --proto --ipv4 --ipv6 --limit-rate --noproxy""",
        "wget": """-q -O -S -c -P -t -T -U -n -v -N -r -p -k -m -l -A -R -w -4 -6 --quiet --spider
            --output-document --server-response --continue --directory-prefix --tries --timeout
            --header --user-agent --no-check-certificate --no-verbose --show-progress --mirror
            --recursive --no-parent --no-clobber""",
        "nvidia-smi": "-L -q --query-gpu --query-compute-apps --format --list-gpus",
        "route": "-n -e",
        "smartctl": "-H -a -A -i -x -j --health --all --attributes --info --json --scan",
    }
)
# How many operands a reader takes before one is something that it changes.
MOST_OPERANDS = spread(
    {
        "uniq, xxd, json.tool, git symbolic-ref": (1, _WRITE),
        "git branch, git tag": (0, _WRITE),
        "hostname, mount, route, npm audit, pnpm audit, yarn audit, ulimit, umask": (0, _EXTERNAL),
        "alias, tmux ls, tmux list-sessions, tmux list-windows, tmux list-panes": (0, _UNKNOWN),
        "ifconfig": (1, _EXTERNAL),
    }
)
# Options that turn those operands into patterns.
LISTING_OPTIONS = name_sets(
    {
        "git branch": "-l --list --contains --merged --no-merged --points-at",
        "git tag": "-l -n -v --list --verify --contains --merged --no-merged --points-at",
    }
)
# Modules that `python -m` is known to find outside the project.
PYTHON_MODULES = names("json.tool pip venv black isort ruff flake8 pyflakes pycodestyle")
# Variables whose harmless values are common.
HARMLESS_SETTINGS = r"ENV=\w*|\w*PAGER=(?:cat|less|more|)|\w*EDITOR=(?:true|:)|IFS=.{0,4}"
# Writing under these changes the running kernel, not a file.
KERNEL_FOLDERS = ("/proc/", "/sys/")
# Builtins that take the name of a variable.
NAME_TAKERS = names("read unset mapfile readarray getopts declare typeset local test [ [[ wait")
# Expansions that give a name or a number, never an option.
PLAIN_VARIABLES = names("HOME PWD OLDPWD USER LOGNAME TMPDIR HOSTNAME UID RANDOM $ ? # !")
PRINTS_NAMES = keys(
    """pwd, date, whoami, hostname, id, uname, nproc, which, command, basename, dirname, realpath,
    readlink, mktemp, seq, ls, find, fd, pgrep, pidof, head, tail, sort, uniq, grep, rg, git diff,
    git rev-parse, git rev-list, git merge-base, git describe, git branch, git tag, git ls-files,
    git symbolic-ref, docker ps, docker images, kubectl get"""
)
# Of those, the ones that only pass on what they are given.
PASSES_NAMES_ON = names("head tail sort uniq grep rg")
# Readers that put their arguments on the network, where an expansion would carry data out.
QUERYING = names("curl wget dig host nslookup whois ping ping6 traceroute tracepath mtr") | {
    "openssl s_client",
    "git ls-remote",
    "gh api",
}
# Verbs with which a cloud's command line only looks.
CLOUD_READS = r"(?:list|describe|show|ls|cat|read|get|head|lookup)(?:-[a-z0-9-]+)?"
# Except these, which save a file or make a credential.
CLOUD_NOT_READS = (
    r".*-(?:object|credentials|token|export|sdk|output|media|torrent|chunk)|get-login.*"
)

# Programs that use the network, and so bring back what others wrote.
NETWORK = QUERYING | keys(
    """http, https, aria2c, lynx, w3m, yt-dlp, nc, socat, telnet, ftp, ssh, scp, sftp, mail, mailx,
    mutt, sendmail, gh, glab, aws, gcloud, az, gsutil, bq, rclone, doctl, heroku, fly, vercel,
    netlify, firebase, wrangler, vault, kubectl, helm, terraform, pulumi, psql, mysql, mongosh,
    redis-cli, pg_dump, pg_isready, mysqldump, nmap, twine, npx, uvx, svn, git clone, git fetch,
    git pull, git push, git remote show, git remote update, git remote prune, git submodule add,
    git submodule update, git lfs pull, git lfs fetch, docker pull, docker push, docker login,
    himalaya, docker search, docker manifest, go mod download, go mod tidy"""
)
PACKAGE_MANAGERS = names(
    "npm pnpm yarn bun pip pipx uv poetry conda cargo go gem bundle brew apt dnf apk snap"
)
REGISTRY_VERBS = names(
    "install i ci add update upgrade publish view info show search outdated audit index sync get"
)
OFFLINE = keys("pip show, uv pip show, npm config get, pnpm config get, npm pkg get, conda info")
