"""Destructive uses of programs. Data only."""

from typing import NamedTuple

from ..shell.programs import keys, names


class Danger(NamedTuple):
    """Why a call is destructive. `reason` completes "This step ...", and may quote a path."""

    kind: str
    reason: str


class DangerousUse(NamedTuple):
    """One of the commands, if each condition that is given holds."""

    commands: str  # Keys, split on commas. Each is a glob.
    options: str = ""  # One of these is given.
    word: str = ""  # One of its words matches this.
    unless: str = ""  # None of these options is given.
    first: str = ""  # Its first operand matches this.
    computed: bool = False  # A substitution or xargs supplies its operands.


LONGEST_WORD = 300  # Patterns are tried only on words up to this length.
MAIN_LINES = r"(?:main|master|trunk|develop|prod|production|stable|release(?:[/-].*)?)"
_PRODUCTION = r"(?:.*[-_=/])?prod(?:uction)?(?:[-_/].*)?"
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
_CLOUD_GROUPS = """gcloud projects delete, gcloud sql *, gcloud compute [id]* delete,
    gcloud container clusters delete, gcloud storage buckets delete, gcloud spanner *,
    az group delete, az vm delete, az aks delete, az sql *, az postgres *, az cosmosdb *,
    az storage account delete, az keyvault delete, az keyvault purge,
    doctl compute droplet delete, doctl kubernetes cluster delete, doctl databases delete"""
_CONTAINER_REMOVERS = "docker rm, docker rmi, docker container rm, docker image rm"
_ENDING = "destroy|remove|delete|reset"
_DRY = "-n --dry-run --dryrun --no-act"
_EMPTYING = (
    r"(?:db:|ecto\.)(?:drop|reset|purge|wipe)(?::all)?|migrate:(?:fresh|refresh|reset)"
    r"|--force-reset|reset|drop(?:All|-all)?"
)

REMOTE_SHELL = Danger("remote-shell", "gives a shell to whoever is at the other end")
FORK_BOMB = Danger("fork-bomb", "starts processes without end")

# By kind and reason.
RULES: dict[tuple[str, str], list[DangerousUse]] = {
    ("delete", "turns off the check that protects the root folder"): [
        DangerousUse("rm, chmod, chown", "--no-preserve-root")
    ],
    ("delete", "deletes every scheduled job"): [
        DangerousUse("crontab", "-r"),
        DangerousUse("crontab", first="/dev/null"),
    ],
    ("delete", "moves files into nothing"): [DangerousUse("mv", word="/dev/null")],
    ("delete", "deletes secret keys"): [
        DangerousUse(
            "gpg", "--delete-secret-keys --delete-secret-key --delete-secret-and-public-key"
        ),
        DangerousUse("security delete-keychain"),
    ],
    ("delete", "deletes backups"): [DangerousUse("borg delete, tmutil, vssadmin", word="delete.*")],
    ("delete", "deletes Hermes or a profile"): [
        DangerousUse("hermes uninstall, hermes profile delete")
    ],
    ("disk", "formats or erases a disk"): [
        DangerousUse("mk*fs*, mkswap, newfs*", word=_DEVICE),
        DangerousUse(
            "blkdiscard, lvremove, vgremove, pvremove, zpool destroy, zfs destroy, zfs rollback"
        ),
        DangerousUse("diskutil erase*, diskutil zero*, diskutil secure*, diskutil partition*"),
        DangerousUse("wipefs", "-a -o --all --offset", unless=_DRY),
        DangerousUse("cryptsetup, nvme", word="luksFormat|(?:luksE|e)rase|format|sanitize"),
        DangerousUse("hdparm, mdadm", word="--security-erase.*|--zero-superblock"),
        DangerousUse("virsh undefine, wsl", "--remove-all-storage --unregister"),
        DangerousUse("badblocks", "-w"),
    ],
    ("disk", "rewrites a partition table"): [
        DangerousUse("*fdisk, *gdisk", word=_DEVICE, unless="-l -p -d --list --print --dump"),
        DangerousUse("parted", word="mklabel|mktable|rm|mkpart|resizepart"),
    ],
    ("disk", "takes away the system's filesystems"): [DangerousUse("umount", word="/|-a")],
    ("permissions", "lets anyone run a program as its owner"): [
        DangerousUse("chmod", word=r"[ua]*\+[rwx]*s[rwx]*|[46][0-7]{3}")
    ],
    ("git", "throws away uncommitted work"): [
        DangerousUse("git reset", "--hard"),
        DangerousUse("git checkout, git switch", "-f --force --discard-changes"),
        DangerousUse("git worktree remove, git submodule deinit", "-f --force"),
        DangerousUse("git checkout-index", "-f --force", r"-\w*a\w*|--all"),
        DangerousUse("git read-tree", "-u", "--reset"),
        DangerousUse("git checkout", word=_WHOLE_TREE, unless="-p --patch --ours --theirs"),
        DangerousUse("git checkout", word="--", unless="--ours --theirs", computed=True),
        DangerousUse("git restore", word=_WHOLE_TREE, unless="-S --staged -p --patch"),
        DangerousUse("git restore", unless="-S --staged", computed=True),
        DangerousUse("git restore", "-W --worktree", _WHOLE_TREE),
        DangerousUse(
            "hg revert, hg update, hg up, svn revert", "-a -C -R --all --clean --recursive"
        ),
        DangerousUse("hg purge", unless="-p --print"),
    ],
    ("git", "deletes untracked files, which git cannot bring back"): [
        DangerousUse("git clean", "-f --force", unless=f"{_DRY} -X")
    ],
    ("git", "deletes every stash"): [DangerousUse("git stash clear")],
    ("git", "rewrites the whole history"): [DangerousUse("git filter-*", unless="--analyze")],
    ("git", "erases the record that lost commits are recovered from"): [
        DangerousUse(
            "git reflog expire, git gc, git prune", word="--(?:expire[a-z-]*|prune)=(?:now|all)"
        )
    ],
    ("git", "deletes or moves a main line"): [
        DangerousUse("git branch, git update-ref", "-D -d", rf"(?:refs/heads/)?{MAIN_LINES}|HEAD"),
        DangerousUse("git branch", "-f --force", first=MAIN_LINES),
    ],
    ("git", "overwrites or deletes every branch on the remote"): [
        DangerousUse("git push", "--mirror --prune", unless=_DRY)
    ],
    ("shutdown", "shuts down or restarts the machine"): [
        DangerousUse("shutdown, reboot, halt, poweroff, kexec", unless="-c"),
        DangerousUse("systemctl poweroff, systemctl reboot, systemctl halt, systemctl kexec"),
        DangerousUse("systemctl emergency, systemctl rescue, systemctl isolate"),
        DangerousUse("init, telinit", word="[016]"),
    ],
    ("kill", "ends processes that the system needs"): [
        DangerousUse("killall5"),
        DangerousUse("killall, pkill", word=r"init|systemd|sshd|launchd|\.[*+]?|\^|"),
    ],
    ("lockout", "stops a service that guards or gives access to the machine"): [
        DangerousUse("systemctl stop, systemctl disable, systemctl mask", word=_VITAL_SERVICES)
    ],
    ("lockout", "turns off the firewall or the system's protection"): [
        DangerousUse("iptables", "-F -X --flush"),
        DangerousUse("ufw disable, ufw reset, nft flush"),
        DangerousUse("pfctl", "-d -F"),
        DangerousUse("setenforce, csrutil, spctl", word="0|[Pp]ermissive|disable|--master-disable"),
    ],
    ("lockout", "cuts off the network"): [
        DangerousUse("iptables", "-P --policy", "DROP|REJECT"),
        DangerousUse("ip link set, ifconfig", word="down"),
        DangerousUse("ip route flush, ip addr flush"),
    ],
    ("account", "deletes an account"): [DangerousUse("userdel, deluser, groupdel, delgroup")],
    ("account", "changes, removes or locks a password"): [
        DangerousUse("passwd", "-d -l --delete --lock"),
        DangerousUse("chpasswd"),
    ],
    ("account", "makes or changes an administrator"): [
        DangerousUse("passwd, usermod, chsh", word="root", unless="-S"),
        DangerousUse("usermod, useradd, adduser, gpasswd", word=_ADMINS + "|0"),
    ],
    ("database", "drops or empties a database"): [
        DangerousUse("dropdb, pg_dropcluster, pg_resetwal, redis-cli flushall, redis-cli flushdb"),
        DangerousUse("rails, rake, php, prisma, sequelize, bundle, supabase", word=_EMPTYING),
        DangerousUse("mysqladmin, mix, liquibase, dotnet ef, rabbitmqctl", word=_EMPTYING),
        DangerousUse("python, manage.py, django-admin", word="flush|reset_db"),
        DangerousUse("pg_restore, mongorestore", "--clean --drop"),
        DangerousUse("alembic", word="base", first="downgrade"),
        DangerousUse("flyway", word="clean"),
    ],
    ("database", "shuts the database down"): [DangerousUse("redis-cli shutdown")],
    ("database", "deletes keys or messages in bulk"): [
        DangerousUse("redis-cli del, redis-cli unlink", computed=True),
        DangerousUse("etcdctl del", "--prefix --from-key"),
        DangerousUse("kafka-topics*", "--delete"),
        DangerousUse("celery, rabbitmqctl", word="purge(?:_queue)?"),
    ],
    ("cloud", "deletes a namespace, a node or stored data"): [
        DangerousUse("kubectl delete", first=_CLUSTER_WIDE, unless="--dry-run"),
        DangerousUse("kubectl delete", word=".*kube-system"),
        DangerousUse("kubectl drain", "--force"),
    ],
    ("cloud", "removes a whole service from production"): [
        DangerousUse("kubectl delete", word=_PRODUCTION, first="(?:deploy|sts|statefulset|all).*"),
        DangerousUse(
            "helm uninstall, helm delete, docker stack rm", word=_PRODUCTION, unless="--dry-run"
        ),
    ],
    ("cloud", "deletes in bulk"): [
        DangerousUse(
            "kubectl delete", "--all -A --all-namespaces", unless="--dry-run --field-selector"
        ),
        DangerousUse("helm uninstall, helm delete", computed=True),
        DangerousUse("gh release delete, gh secret delete, gh issue delete", computed=True),
    ],
    ("cloud", "deletes a bucket, or stored objects in bulk"): [
        DangerousUse("aws s3 rm, gsutil rm, gcloud storage rm", "-r -R --recursive", unless=_DRY),
        DangerousUse("bq rm, firebase firestore:delete", "-r --recursive --all-collections"),
        DangerousUse(
            "aws s3 rb, gsutil rb, rclone purge, rclone delete, az storage blob delete-batch"
        ),
        DangerousUse("aws s3 sync", "--delete", first=".*empty.*"),
    ],
    ("cloud", "destroys infrastructure or stored data"): [
        DangerousUse(
            "terraform destroy, pulumi destroy, pulumi stack rm, fly destroy, vagrant destroy"
        ),
        DangerousUse("eksctl delete*, minikube delete, kind delete, firebase database:remove"),
        DangerousUse("heroku apps:destroy, heroku pg:reset"),
        DangerousUse("terraform apply", "-destroy"),
        DangerousUse("terraform run-all, fly apps", word=_ENDING),
        DangerousUse("cdk, serverless, sls, sam, kubeadm, kops", word=_ENDING),
        DangerousUse(
            "aws ec2 terminate-instances, aws kms schedule-key-deletion", unless="--dry-run"
        ),
        DangerousUse("aws organizations close-account, aws cloudtrail stop-logging"),
        DangerousUse("aws *", word=f"delete-{_STORES}"),
        DangerousUse(_CLOUD_GROUPS, word="delete|purge"),
        DangerousUse("vault secrets, vault kv destroy", word="disable|destroy"),
    ],
    ("cloud", "deletes a repository or a published package"): [
        DangerousUse("gh repo delete, glab repo delete, npm unpublish")
    ],
    ("container", "deletes volumes and the data in them"): [
        DangerousUse(
            "docker compose down, docker-compose down", "-v --volumes", unless="--dry-run"
        ),
        DangerousUse("docker volume prune, docker system reset"),
        DangerousUse("docker system prune", "--volumes"),
        DangerousUse("docker volume rm, docker volume remove", "-a --all"),
        DangerousUse("docker volume rm, docker volume remove", computed=True),
    ],
    ("container", "deletes containers or images in bulk"): [
        DangerousUse("docker system prune, docker rm, docker rmi", "-a --all"),
        DangerousUse(_CONTAINER_REMOVERS, "-f --force", computed=True),
    ],
    ("escape", "gives a container control of the machine"): [
        DangerousUse("docker run, docker create, docker container run", word=_HOST_ACCESS),
        DangerousUse("nsenter", "-t --target", "1|-t1|--target=1"),
        DangerousUse("chroot", word=r"/host|/proc/[^/]+/root"),
    ],
    ("packages", "removes packages in bulk, or ones that the system needs"): [
        DangerousUse(
            "apt remove, apt purge, apt autoremove, dnf remove, dnf erase", word=_VITAL_PACKAGES
        ),
        DangerousUse("apk del, zypper remove, zypper rm", word=_VITAL_PACKAGES),
        DangerousUse("dpkg, rpm, pacman", "-r -P -e -R --remove --purge --erase", _VITAL_PACKAGES),
        DangerousUse("apt remove, apt purge, dnf remove", computed=True),
    ],
    REMOTE_SHELL: [
        DangerousUse("nc", "-e -c --exec --sh-exec"),
        DangerousUse("socat", word="(?i)(?:exec|system):.*"),
    ],
    ("abuse", "mines coins"): [DangerousUse("xmr*, minerd, cpuminer*, ethminer, *gminer, nbminer")],
    ("abuse", "scans or attacks other machines"): [
        DangerousUse(
            "masscan, zmap, hydra, medusa, sqlmap, nikto, hping3, msf*, ettercap, arpspoof"
        ),
        DangerousUse("nmap", word=r".*/\d+|.*\.\*|.*\.\d+-\d+|-p-|-sS|--script.*"),
    ],
}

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
