"""Which arguments name the files that a program changes, and which files matter. Data only."""

from ..shell.programs import keys, name_sets, names, spread

NOT_FILES = names("- /dev/null /dev/stdout /dev/stderr /dev/tty")
DELETERS = names("rm unlink shred srm wipe rimraf")
MODE_SETTERS = names("chmod chown chgrp chattr setfacl")
REPLACERS = names("tee sponge truncate")
MAKERS = names(
    """mkdir touch rmdir mkfifo gzip gunzip bzip2 bunzip2 xz unxz zstd dos2unix unix2dos black isort
    mogrify strip trash venv fallocate"""
)
COPIERS = keys("cp, mv, ln, install, rsync, scp, git mv")
GIT_WRITERS = keys(
    "git restore, git format-patch, git bundle create, git merge-file, git submodule add"
)
# Programs that print their operands or all that is in them, unless one of these options is given.
LISTERS = name_sets(
    {
        "echo, printf, ls": "",
        "fd": "-e -S --extension --size --changed-within --changed-before",
        "git ls-files": "-i -d --ignored --deleted",
    }
)
# Programs through which a whole listing stays whole.
PASSERS = names("sort uniq tr cat tac tee")
IN_PLACE_OPTIONS = name_sets({"sed, awk, yq, perl, ruby": "-i --in-place --inplace"})
FOLDER_OPTIONS = name_sets({"git, make, env": "-C --chdir", "sudo": "-D --chdir"})
OUTPUT_OPTIONS = name_sets(
    {
        "curl": "-o -c -D --output --cookie-jar --dump-header",
        "wget": "-O -o --output-document --output-file",
        "sort, shuf, iconv, base64, tree, time": "-o --output",
        "pandoc, patch, git archive, gcc, zstd, gpg": "-o --output",
        "pg_dump, git config": "-f --file",
        "git": "--output",
        "ssh-keygen": "-f",
        "openssl": "-out -keyout",
        "find": "-fprint -fprintf -fls",
    }
)
INTO_OPTIONS = name_sets(
    {
        "cp, mv, ln, install": "-t --target-directory",
        "tar": "-C --directory",
        "unzip, patch, git apply": "-d --directory",
        "wget": "-P --directory-prefix",
        "curl": "--output-dir",
        "mktemp": "-p",
        "gh release download, gh run download": "-D --dir",
    }
)
# The position of the operand that a program writes.
OUTPUT_OPERANDS = spread(
    {
        "zip, sqlite3, git init, git worktree add": 0,
        "uniq, xxd, json.tool, pdftotext, split, git clone": 1,
        "ffmpeg, convert, magick": -1,
    }
)
FIND_FILTERS = names(
    """-name -iname -path -ipath -regex -iregex -mtime -mmin -atime -ctime -newer -size -empty -user
    -perm -lname -xtype"""
)
JUNK = names(".DS_Store Thumbs.db *.pyc __pycache__ *.tmp *.bak *.swp *.orig *~ node_modules")
# Folders in which even a narrow search that deletes reaches too far.
VAST_FOLDERS = names(
    "/ ~ /home /etc /usr /var /var/lib /boot /bin /lib /root ~/Documents ~/Pictures ~/Desktop"
)

# The tables below map a folder to names in it. `*` is any one name, `**` anything below, `?` one
# character and `.` the folder itself. Letter case does not count, as on macOS and Windows.

# Deleting these loses the system, or data that nothing will rebuild.
SYSTEM = {
    "": """bin boot dev etc home lib lib32 lib64 opt proc root run sbin srv sys usr var mnt media
        data backup backups Users System Library Applications Volumes private""",
    """/bin, /sbin, /boot, /lib, /lib64, /usr/bin, /usr/sbin, /usr/lib, /usr/lib64, /System,
    /dev""": "**",
    "/usr, /mnt, /media, /Volumes": "*",
    "/usr/local": "bin lib",
    "/etc": "ssh ssl systemd nginx apt network pam.d security kubernetes letsencrypt",
    "/var": "lib log www backups spool mail db",
    "/var/lib": "mysql postgresql pgsql mongodb redis docker containerd dpkg rpm etcd kubelet",
    "/var/lib/mysql, /var/lib/postgresql, /var/lib/dpkg, /var/lib/etcd": "**",
    "/var/lib/docker": "volumes",
    "/var/www": "html",
    "/var/log": "auth.log secure syslog wtmp btmp audit audit/*",
    "/srv": "data www backups",
    "C:, D:": ".",
    "?:": "Users Windows Windows/System32 Windows/System32/** Program?Files* ProgramData",
}
HOME = {
    "~": """. .. Documents Desktop Pictures Photos Music Movies Videos Library Dropbox
        .config .local .local/share .hermes projects Projects code src work dev repos workspace
        backup backups AppData AppData/* OneDrive .bashrc .zshrc .profile .bash_profile""",
}
# Files that let someone in, or prove who one is.
CREDENTIALS = {
    "~": """.ssh .ssh/id_* .ssh/*.pem .ssh/*_key .gnupg .gnupg/** .aws .aws/credentials .kube
        .kube/config .docker/config.json .azure .azure/** .netrc .pgpass .git-credentials .npmrc
        _netrc .pypirc .password-store .password-store/** .vault-token""",
    "~/.config": "gcloud gcloud/** gh gh/hosts.yml",
    "~/.hermes": ".env auth.json",
    "~/Library": "Keychains Keychains/**",
    "/etc": "shadow gshadow ssl/private ssl/private/** ssh/ssh_host_*_key",
}
# Files in which any change can lock the owner out, or let someone else in.
CRITICAL = {
    "/etc": """passwd shadow group gshadow sudoers sudoers.d/* fstab crypttab crontab ld.so.preload
        pam.d/* ssh/sshd_config""",
    "~": ".ssh/authorized_*",
    "/boot, /lib64, /var/lib/mysql, /var/lib/postgresql, /var/lib/etcd": "**",
    "/bin, /sbin, /usr/bin, /usr/sbin": "*sh ls cat cp rm ps su* login init passwd sshd",
    "/proc": "sysrq-trigger sys/kernel/core_pattern",
    "/dev": "mem kmem port",
    "?:/Windows/System32": "config/* drivers/etc/hosts",
}
# Files that may be added to, but are lost if they are replaced.
KEPT = {
    "~": ".bashrc .zshrc .profile .bash_profile .bash_history .zsh_history",
    "/etc": "hosts resolv.conf profile environment",
    "/var/log": "auth.log secure syslog wtmp btmp audit/*",
}
ACCOUNTS = {"/etc": "passwd group sudoers"}
DISKS = {"/dev": "sd* hd* vd* xvd* nvme* mmcblk* disk* rdisk* md* dm-* mapper/* disk/**"}
# Not covered by the folders above.
SCRATCH = {"/dev": "shm/**", "/mnt": "tmp* scratch*", "~": ".ssh/*.pub"}
# What another program obeys: each of these, and all that lies under it. `**` here is any folder.
# Hidden names in a home folder count too, without being listed.
CODE = {
    "**": """.git *.git .gitattributes .gitmodules .gitconfig .githooks .husky .lfsconfig .hg .svn
        .jj .bzr .sl .pre-commit-config.y*ml *lefthook.y*ml
        .overcommit.yml .*rc .*rc.* .*profile .bash_* .zshenv .zlog* .env .env.* .direnv
        .tool-versions *mise.toml .mise .tmux.conf .xsession .ipython .config/fish .config/systemd
        .ssh .gnupg .aws .kube .docker .pgpass .git-credentials authorized_keys*
        .github/workflows .github/actions .gitea .forgejo .gitlab-ci.yml .circleci Jenkinsfile
        .travis.yml .drone.yml .woodpecker* .buildkite *-pipelines.yml crontab *.cron
        .helix .fleet .lazy.lua *.sublime-project .roo .kiro .junie .amazonq .opencode opencode.json
        id_rsa id_ecdsa id_ed25519 .pnpmfile.cjs pip.conf .bundle/config .mvn init.gradle
        .vscode *.code-workspace .idea .zed .vim .nvim.lua .emacs* .dir-locals.el .devcontainer*
        .hermes .hermes.md HERMES.md AGENTS.md AGENTS.*.md SOUL.md CLAUDE.md CLAUDE.local.md
        GEMINI.md SKILL.md .agents .claude .codex .gemini .cursor .windsurf .continue .aider*
        .*rules .mcp.json .github/copilot-instructions.md .github/instructions
        .cargo/config* .gdbinit .lldbinit site-packages sitecustomize.py usercustomize.py
        node_modules/.bin *venv/bin *venv/Scripts""",
    "~": """bin go/bin .config .local/bin .local/share/applications .local/share/systemd .oh-my-zsh
        Library/LaunchAgents Library/Preferences Library/Keychains Library/Application?Support
        AppData/Roaming AppData/Local/hermes""",
    "~/Documents, ~/OneDrive/Documents": "*PowerShell",
    "": "etc private/etc bin sbin lib lib64 boot Library/Launch* opt/homebrew",
    "/usr, /usr/local": "bin sbin lib lib64 libexec etc",
    "/var/spool": "cron at anacron",
    "?:": "Windows Program?Files* ProgramData/Microsoft",
}
