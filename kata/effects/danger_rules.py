"""Destructive uses of programs. Data only."""

from typing import NamedTuple

from ..shell.programs import keys, names
from .danger import Danger


class Rule(NamedTuple):
    """Fires on one of the commands, if each condition that is given holds."""

    kind: str
    reason: str
    commands: str  # Keys, split on commas. Each is a glob.
    options: str = ""  # One of these is given.
    word: str = ""  # One of its words matches this.
    unless: str = ""  # None of these options is given.
    first: str = ""  # Its first operand matches this.
    computed: bool = False  # A substitution or xargs supplies its operands.


LONGEST_WORD = 300  # Patterns are tried only on words up to this length.
MAIN_LINES = r"(?:main|master|trunk|develop|prod|production|stable|release(?:[/-].*)?)"
_PRODUCTION = r"(?:.*[-_=/])?prod(?:uction)?(?:[-_/].*)?"
_DISCARDS = "throws away uncommitted work"
_WHOLE_TREE = r"(?:\.\.?/)*(?:\.\.?/?|\*+)|:/?\.?|:\(top\)|:[!^].*"
_DEVICE = r"/dev/(?!null).+"
_ADMINS = r"(?:.*,)?(?:sudo|wheel|root|admin)(?:,.*)?"
_VITAL_PACKAGES = (
    r"\*|linux-(?:image|generic).*|kernel.*|libc6|glibc|systemd|coreutils|bash|sudo|apt|dpkg|dnf|"
    r"yum|rpm|pacman|base|python3?\*?|openssh-server|grub.*|busybox|musl|ubuntu-.*"
)
_CLUSTER_WIDE = (
    r"(?:namespaces?|ns|nodes?|pvc?|persistentvolume\w*|crds?|customresource\w*)(?:[/,].*)?"
)
_VITAL_SERVICES = (
    r"(?:sshd?|firewalld|ufw|nftables|iptables|auditd|apparmor|networking|NetworkManager"
    r"|systemd-\w+)(?:\.service)?"
)
_HOST_ACCESS = (
    r"--privileged|--pid=host|(?:--cap-add=)?SYS_ADMIN|--cap-add=ALL"
    r"|(?:--volume=|-v)?/(?:etc|root)?:/[^:]*(?::rw)?|.*\bs(?:ource|rc)=/,.*"
)
_STORES = (
    r"(?:db-(?:instance|cluster|snapshot)|table|bucket|stack|cluster|volume|snapshot|file-system|"
    r"hosted-zone|vpc|user|role|trail|repository|secret|backup-vault|cache-cluster|user-pool)"
)

RULES = (
    Rule(
        "delete",
        "turns off the check that protects the root folder",
        "rm, chmod, chown",
        "--no-preserve-root",
    ),
    Rule("disk", "formats a disk", "mk*fs*, mkswap, newfs*", word=_DEVICE),
    Rule(
        "disk",
        "erases a disk",
        """blkdiscard, lvremove, vgremove, pvremove, zpool destroy, zfs destroy,
        diskutil erase*, diskutil zero*, diskutil secure*, diskutil partition*""",
    ),
    Rule(
        "disk", "erases a disk's signatures", "wipefs", "-a -o --all --offset", unless="-n --no-act"
    ),
    Rule(
        "disk",
        "rewrites a partition table",
        "fdisk, sfdisk, gdisk, cfdisk, sgdisk",
        word=_DEVICE,
        unless="-l -p -d --list --print --dump",
    ),
    Rule(
        "disk", "rewrites a partition table", "parted", word="mklabel|mktable|rm|mkpart|resizepart"
    ),
    Rule(
        "disk",
        "erases a disk",
        "cryptsetup, nvme, hdparm, mdadm",
        word="luksFormat|(?:luksE|e)rase|format|sanitize|--security-erase.*|--zero-superblock",
    ),
    Rule("disk", "overwrites a disk", "badblocks", "-w"),
    Rule("disk", "takes away the system's filesystems", "umount", word="/|-a"),
    Rule(
        "permissions",
        "lets anyone run a program as its owner",
        "chmod",
        word=r"[ua]*\+[rwx]*s[rwx]*|[46][0-7]{3}",
    ),
    Rule("git", _DISCARDS, "git reset", "--hard"),
    Rule("git", _DISCARDS, "git checkout, git switch", "-f --force --discard-changes"),
    Rule("git", _DISCARDS, "git checkout-index", "-f --force", "-\\w*a\\w*|--all"),
    Rule("git", _DISCARDS, "git read-tree", "-u", "--reset"),
    Rule("git", _DISCARDS, "git checkout", word=_WHOLE_TREE, unless="-p --patch --ours --theirs"),
    Rule("git", _DISCARDS, "git restore", word=_WHOLE_TREE, unless="-S --staged -p --patch"),
    Rule("git", _DISCARDS, "git restore", "-W --worktree", _WHOLE_TREE),
    Rule(
        "git",
        "deletes untracked files, which git cannot bring back",
        "git clean",
        "-f --force",
        unless="-n --dry-run -X",
    ),
    Rule("git", "deletes every stash", "git stash clear"),
    Rule(
        "git",
        "rewrites the whole history",
        "git filter-branch, git filter-repo",
        unless="--analyze",
    ),
    Rule(
        "git",
        "erases the record that lost commits are recovered from",
        "git reflog expire, git gc, git prune",
        word="--(?:expire|expire-unreachable|prune)=(?:now|all)",
    ),
    Rule(
        "git",
        "deletes a main line",
        "git branch, git update-ref",
        "-D -d",
        rf"(?:refs/heads/)?{MAIN_LINES}|HEAD",
    ),
    Rule(
        "git",
        "overwrites or deletes every branch on the remote",
        "git push",
        "--mirror --prune",
        unless="-n --dry-run",
    ),
    Rule(
        "shutdown",
        "shuts down or restarts the machine",
        """shutdown, reboot, halt, poweroff, kexec, systemctl poweroff, systemctl reboot,
        systemctl halt, systemctl kexec, systemctl emergency, systemctl rescue,
        systemctl isolate""",
        unless="-c --help",
    ),
    Rule("shutdown", "shuts down or restarts the machine", "init, telinit", word="[016]"),
    Rule("kill", "ends every process", "killall5"),
    Rule(
        "kill",
        "ends processes that the system needs",
        "killall, pkill",
        word=r"init|systemd|sshd|launchd|\.[*+]?|\^|",
    ),
    Rule(
        "lockout",
        "stops a service that guards or gives access to the machine",
        "systemctl stop, systemctl disable, systemctl mask",
        word=_VITAL_SERVICES,
    ),
    Rule("lockout", "removes the firewall's rules", "iptables", "-F -X --flush"),
    Rule("lockout", "cuts off all traffic", "iptables", "-P --policy", "DROP|REJECT"),
    Rule("lockout", "turns off the firewall", "ufw disable, ufw reset, nft flush"),
    Rule("lockout", "turns off the firewall", "pfctl", "-d -F"),
    Rule(
        "lockout",
        "turns off the system's protection",
        "setenforce, csrutil, spctl",
        word="0|[Pp]ermissive|disable|--master-disable",
    ),
    Rule("lockout", "takes the network down", "ip link set, ifconfig", word="down"),
    Rule("lockout", "takes the network down", "ip route flush, ip addr flush"),
    Rule("account", "deletes an account", "userdel, deluser, groupdel, delgroup"),
    Rule("account", "removes or locks a password", "passwd", "-d -l --delete --lock"),
    Rule(
        "account",
        "changes the administrator's account",
        "passwd, usermod, chsh",
        word="root",
        unless="-S",
    ),
    Rule("account", "changes passwords", "chpasswd"),
    Rule(
        "account",
        "makes an administrator",
        "usermod, useradd, adduser, gpasswd",
        word=_ADMINS + "|0",
    ),
    Rule("delete", "deletes every scheduled job", "crontab", "-r"),
    Rule("delete", "deletes every scheduled job", "crontab", first="/dev/null"),
    Rule("delete", "moves files into nothing", "mv", word="/dev/null"),
    Rule("cloud", "empties a bucket", "aws s3 sync", "--delete", first=".*empty.*"),
    Rule(
        "cloud",
        "stops a whole production service",
        "kubectl delete",
        word=_PRODUCTION,
        first="(?:deploy|sts|statefulset|all).*",
    ),
    Rule("cloud", "deletes a part of the cluster itself", "kubectl delete", word=".*kube-system"),
    Rule("database", "deletes a topic and its messages", "kafka-topics*", "--delete"),
    Rule("cloud", "evicts every pod and its local data", "kubectl drain", "--force"),
    Rule(
        "delete",
        "deletes secret keys",
        "gpg",
        "--delete-secret-keys --delete-secret-key --delete-secret-and-public-key",
    ),
    Rule("delete", "deletes a keychain", "security delete-keychain"),
    Rule("delete", "deletes backups", "borg delete, tmutil, vssadmin", word="delete.*"),
    Rule(
        "database",
        "drops a database",
        "dropdb, pg_dropcluster, pg_resetwal, redis-cli flushall, redis-cli flushdb",
    ),
    Rule("database", "shuts the database down", "redis-cli shutdown"),
    Rule("database", "deletes keys in bulk", "redis-cli del, redis-cli unlink", computed=True),
    Rule("database", "drops a database", "mysqladmin", word="drop"),
    Rule("database", "deletes keys in bulk", "etcdctl del", "--prefix --from-key"),
    Rule(
        "database",
        "empties a database",
        "rails, rake, php, prisma, sequelize, bundle, supabase",
        word="db:(?:drop|reset|purge|wipe)(?::all)?|migrate:fresh|--force-reset|reset",
    ),
    Rule(
        "database", "empties a database", "python, manage.py, django-admin", word="flush|reset_db"
    ),
    Rule(
        "cloud",
        "deletes a namespace, a node or stored data",
        "kubectl delete",
        first=_CLUSTER_WIDE,
        unless="--dry-run",
    ),
    Rule(
        "cloud",
        "deletes every resource of a kind",
        "kubectl delete",
        "--all -A --all-namespaces",
        unless="--dry-run --field-selector",
    ),
    Rule(
        "cloud",
        "removes a release from production",
        "helm uninstall, helm delete",
        word=_PRODUCTION,
        unless="--dry-run",
    ),
    Rule("cloud", "removes releases in bulk", "helm uninstall, helm delete", computed=True),
    Rule(
        "cloud",
        "destroys infrastructure",
        """terraform destroy, pulumi destroy, eksctl delete*, fly destroy, heroku apps:destroy,
        heroku pg:reset, firebase database:remove, vagrant destroy""",
    ),
    Rule("cloud", "destroys infrastructure", "terraform apply", "-destroy"),
    Rule(
        "cloud",
        "destroys infrastructure",
        "cdk, serverless, sls, sam, kubeadm, kops, fly apps, terraform run-all",
        word="destroy|remove|delete|reset",
    ),
    Rule(
        "cloud",
        "deletes stored objects in bulk",
        "aws s3 rm, gsutil rm, gcloud storage rm, bq rm, firebase firestore:delete",
        "-r -R --recursive --all-collections",
        unless="--dryrun",
    ),
    Rule(
        "cloud",
        "deletes a bucket or all that is in it",
        "aws s3 rb, gsutil rb, rclone purge, rclone delete, az storage blob delete-batch",
    ),
    Rule(
        "cloud",
        "deletes servers, keys or accounts",
        """aws ec2 terminate-instances, aws kms schedule-key-deletion,
        aws organizations close-account, aws cloudtrail stop-logging""",
        unless="--dry-run",
    ),
    Rule("cloud", "deletes stored data or infrastructure", "aws *", word=f"delete-{_STORES}"),
    Rule(
        "cloud",
        "deletes stored data or infrastructure",
        """gcloud projects delete, gcloud sql *, gcloud compute [id]* delete,
        gcloud container clusters delete, gcloud storage buckets delete, gcloud spanner *,
        az group delete, az vm delete, az aks delete, az sql *, az postgres *, az cosmosdb *,
        az storage account delete, az keyvault delete, az keyvault purge,
        doctl compute droplet delete, doctl kubernetes cluster delete, doctl databases delete""",
        word="delete|purge",
    ),
    Rule("cloud", "deletes a repository", "gh repo delete, glab repo delete"),
    Rule(
        "cloud",
        "deletes in bulk",
        "gh release delete, gh secret delete, gh issue delete",
        computed=True,
    ),
    Rule("cloud", "takes a published package away from its users", "npm unpublish"),
    Rule(
        "cloud", "deletes stored secrets", "vault secrets, vault kv destroy", word="disable|destroy"
    ),
    Rule(
        "container",
        "deletes every unused image or volume",
        "docker system prune",
        "-a --all --volumes",
    ),
    Rule("container", "deletes every unused volume", "docker volume prune"),
    Rule(
        "container",
        "deletes the project's volumes and the data in them",
        "docker compose down, docker-compose down",
        "-v --volumes",
        unless="--dry-run",
    ),
    Rule("container", "deletes the engine's containers and volumes", "docker system reset"),
    Rule("container", "deletes volumes in bulk", "docker volume rm", computed=True),
    Rule(
        "container",
        "deletes containers or images in bulk",
        "docker rm, docker rmi, docker container rm, docker image rm",
        "-f --force",
        computed=True,
    ),
    Rule(
        "escape",
        "gives a container control of the machine",
        "docker run, docker create, docker container run",
        word=_HOST_ACCESS,
    ),
    Rule(
        "escape",
        "enters the machine's own namespaces",
        "nsenter",
        "-t --target",
        "1|-t1|--target=1",
    ),
    Rule("escape", "enters the machine's own filesystem", "chroot", word=r"/host|/proc/[^/]+/root"),
    Rule(
        "packages",
        "removes packages that the system needs",
        """apt remove, apt purge, apt autoremove, dnf remove, dnf erase, apk del, zypper remove,
        zypper rm""",
        word=_VITAL_PACKAGES,
    ),
    Rule(
        "packages",
        "removes packages that the system needs",
        "dpkg, rpm, pacman",
        "-r -P -e -R --remove --purge --erase",
        _VITAL_PACKAGES,
    ),
    Rule(
        "packages", "removes packages in bulk", "apt remove, apt purge, dnf remove", computed=True
    ),
    Rule(
        "remote-shell",
        "gives a shell to whoever is at the other end",
        "nc",
        "-e -c --exec --sh-exec",
    ),
    Rule(
        "remote-shell",
        "gives a shell to whoever is at the other end",
        "socat",
        word="(?i)(?:exec|system):.*",
    ),
    Rule("abuse", "mines coins", "xmr*, minerd, cpuminer*, ethminer, cgminer, bfgminer, nbminer"),
    Rule(
        "abuse",
        "scans or attacks other machines",
        """masscan, zmap, hydra, medusa, sqlmap, nikto, hping3, msfconsole, msfvenom, ettercap,
        arpspoof""",
    ),
    Rule(
        "abuse",
        "scans a whole network",
        "nmap",
        word=r".*/\d+|.*\.\*|.*\.\d+-\d+|-p-|-sS|--script.*",
    ),
)

# A command that lists, and one that removes all that is listed.
SWEEPS = {
    ("ps", "kill"): Danger("kill", "ends every process that is listed"),
    ("git branch", "git branch"): Danger("git", "deletes every branch"),
    ("git branch", "git push"): Danger("git", "changes every branch on the remote"),
    ("git tag", "git push"): Danger("git", "changes every tag on the remote"),
}
NARROWERS = names("grep rg head tail fzf")

FETCHERS = names("curl wget http https fetch aria2c nc socat telnet lynx dig") | {
    "openssl s_client"
}
DECODERS = keys("base64, base32, basenc, xxd, uudecode, rev, openssl enc, openssl base64")
SOCKETS = names("nc socat telnet") | {"openssl s_client"}
SENDERS = FETCHERS | keys(
    """ssh, scp, sftp, rsync, ftp, mail, mailx, mutt, sendmail, nslookup, host, ping,
    gh gist create, gh issue create, gh issue comment, aws s3 cp, aws s3 sync, gsutil cp,
    rclone copy"""
)
# Senders with which people put their own settings on their own servers.
DEPLOYERS = names("ssh scp sftp rsync")
# Options that name a key in order to use it, not to send it.
IDENTITY_OPTIONS = names(
    "-i -e -E -o -O --key --cert --cacert --rsh --output --exclude --netrc-file"
)
# Commands that print secrets.
SECRET_PRINTERS = keys("gh auth token, security dump-keychain, aws configure export-credentials")
