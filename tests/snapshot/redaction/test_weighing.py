"""Values in their settings. A secret stands between ⟦ and ⟧, and nothing else may change."""

import json
import re

import pytest

from datasette_trace_index.snapshot.redaction import weighing
from datasette_trace_index.snapshot.redaction.evidence import SAID_TO_BE_SECRET
from datasette_trace_index.snapshot.redaction.reader import candidates_in
from datasette_trace_index.snapshot.redaction.setting import Setting
from datasette_trace_index.snapshot.redaction.shapes import Shape

from ..made_up import ALNUM, HEX, Secrets
from .support import agent, command, file, output, person, redacted, redactor_for, tool_output

_made_up = Secrets(11)
KEY, HEX32 = _made_up.run(32), _made_up.run(32, HEX)
COMMIT, UUID = _made_up.run(40, HEX), "6513270e-269e-4d37-b2a7-4de452e6b438"

SECRETS = [
    # Named in their line
    file("app.ini", "[mail]\nsmtp_password = ⟦velvet otter in the barn⟧\nport = 25"),
    file(".env", "MAIL_PASS=⟦abfk wmzp qqrt lodx⟧\nDEBUG=true"),
    file(".env", "ROOT_PASSWORD=⟦p&ss;w0rd #1(x)⟧"),
    file("db.yml", "production:\n  password: ⟦marmalade⟧  # old"),
    file("config.exs", 'config :app, Repo, password: "⟦gravel-Heron-88⟧", pool_size: 10'),
    file("config.edn", '{:db {:user "app" :password "⟦Quill7pond⟧"}}'),
    file("wp-config.php", "define( 'DB_PASSWORD', '⟦walnutgrove⟧' );"),
    file("Main.kt", 'private const val API_KEY: String = "⟦{KEY}⟧"'),
    file("main.c", 'const char wifi_pass[] = "⟦ourhouse1987⟧";'),
    file("main.ino", '#define WIFI_PASSWORD "⟦our little house⟧"'),
    file("run.R", 'pwd <- "⟦Fern!gully9⟧"'),
    file("web.config", '<add key="SmtpPassword" value="⟦Tin roof 44!⟧" />'),
    file("web.config", 'connectionString="Server=db;Uid=app;Pwd=⟦Lark9!moss⟧;Encrypt=true"'),
    file("settings.xml", "<server>\n  <id>repo</id>\n  <password>⟦pear&amp;Fig_31⟧</password>"),
    file("compose.yml", "    - ADMIN_PASSWORD=${ADMIN_PASSWORD:-⟦birch-2290⟧}"),
    file("router.cfg", "enable secret 0 ⟦Cr4ne-yard⟧\nsnmp-server community ⟦n0tPubl1c⟧ RO"),
    file(
        "wallet.js",
        'const mnemonic = "⟦gravity lunch orbit pencil salad tiger urban velvet wagon zebra acid baby⟧";',
    ),
    output("grep -rn TOKEN .", "./ci/vars.sh:4:export SONAR_TOKEN=⟦{COMMIT}⟧"),
    output("git diff", "+++ b/app.properties\n-db.password=⟦oldoak⟧\n+db.password=⟦new oak tree⟧"),
    output("tail app.log", "POST /session body=user=jo&password=⟦Sw1ft%21kite⟧&remember=1"),
    output("./install.sh", "Generated admin password (shown once): ⟦u8Kd-2mXq-77Lp⟧"),
    output("vault operator init", "Unseal Key 1: ⟦{KEY}⟧"),
    file(".pypirc", "username = ci\npassword = ⟦wheelsAndFrames⟧"),
    file("pom.xml", "<gpg.passphrase>⟦marmalade⟧</gpg.passphrase>"),
    file("site.ini", "cache_password = ⟦marmalade⟧"),
    file("trade.py", 'broker.login(5012345, password="⟦Pips4days⟧")'),
    output("panel info", "password: ⟦78ba0b4a⟧"),
    file("db.R", 'dbConnect(user="stats", password="⟦tidyverse⟧")'),
    file("net.cpp", 'db.setPassword("⟦cuteOtter⟧");'),
    file("sip.conf", "secret=⟦plumtree⟧"),
    file("bgp.conf", "neighbor 10.1.1.2 password ⟦peerN0rth⟧"),
    file("slapd.conf", "rootpw ⟦kickM3hard⟧"),
    file("sys.config", '[{default_pass, <<"⟦carrotPatch⟧">>}]'),
    file("stack.json", '{"ParameterKey": "DbPassword", "ParameterValue": "⟦cloudForm8⟧"}'),
    file("job.cbl", "01 DB-PASSWORD PIC X(12) VALUE '⟦MAINFR4ME01⟧'."),
    command("svn checkout --password ⟦trunkline⟧ svn://scm/x"),
    output("cat install.sh", r"echo Admin password: \033[1m⟦Heron55lake⟧\033[0m"),
    # Named above
    file(
        "deploy.yml",
        "env:\n  - name: QUEUE_PASSWORD\n    value: ⟦thistledown⟧\n  - name: MODE\n    value: fast2go",
    ),
    file(
        "vars.tf",
        'variable "admin_password" {\n  description = "For the console"\n  default = "⟦plover-1984⟧"\n}',
    ),
    file("users.csv", 'name,password,city\njo,⟦larkspur⟧,Lyon3\nal,"⟦a,b C9⟧",Oslo'),
    output(
        "mysql -e 'select * from u'",
        "+----+------+\n| id | pwd |\n+----+------+\n| 1 | ⟦tulip77⟧ |\n| 2 | NULL |",
    ),
    output("./accounts", "USER    PASSWORD      ROLE\njo      ⟦finch.4.oak⟧   admin"),
    file(
        "seed.sql",
        "INSERT INTO staff (login, password, team) VALUES\n('jo', '⟦maple42⟧', 'ops2'),\n('al', '⟦old oak 19⟧', 'dev');",
    ),
    agent("Your recovery codes:\n\n1. ⟦4821-9930⟧\n2. ⟦k2m9x-7qp4d⟧\n\nKeep them safe."),
    person("here is the token\n```\n⟦{HEX32}⟧\n```"),
    file("a.py", 'TOKEN = (\n    "⟦{HEX32}⟧"\n)'),
    file("a.yml", "token: >-\n  ⟦{HEX32}{HEX32}⟧"),
    # By their place
    command("curl -b 'sid=⟦{HEX32}⟧' https://shop.invalid"),
    command("cargo login ⟦{UUID}⟧"),
    file("a.js", "await bcrypt.hash('⟦mapleriver204⟧', 10)"),
    file("a.py", 'hmac.new(b"⟦{HEX32}⟧", body, sha256)'),
    file("a.js", "fetch(`https://tiles.invalid/v1?key=⟦{HEX32}⟧&zoom=3`)"),
    command("curl -u ⟦{UUID}⟧: https://pay.invalid"),
    command("openssl passwd -6 -salt xy ⟦maple-river-tiger-4⟧"),
    output("./setup.sh", "Keep it safe, it will not be shown again: ⟦{HEX32}⟧"),
    file("a.js", "jwt.sign({ id: user.id }, '⟦keyboard walrus⟧', { expiresIn: '1h' })"),
    file("a.js", "crypto.createHmac('sha256', '⟦hush-its-a-s3cret⟧')"),
    file("a.lua", 'local ok, err = red:auth("⟦moonlitCache3⟧")'),
    command("vncpasswd -f <<< '⟦seeMe_now1⟧' > out"),
    file("mail.go", 'auth := smtp.PlainAuth("", "mailer", "⟦Wr3n!field⟧", host)'),
    file("Db.java", 'DriverManager.getConnection(url, "scott", "⟦Badger2031⟧");'),
    file("test_login.py", 'driver.find_element(By.ID, "password").send_keys("⟦quince-77⟧")'),
    file("login_spec.rb", "fill_in 'Password', with: '⟦damson jam 4⟧'"),
    command("keytool -list -keystore a.jks -storepass ⟦hazelnut5⟧"),
    command("nmcli dev wifi connect Cafe password '⟦flat white biscuit⟧'"),
    command("rabbitmqctl add_user worker ⟦Hop5&skip9⟧"),
    command("sqlplus hr/⟦Or4cle_elm⟧@db1"),
    command("smbclient //nas/share -U jo%⟦acorn12⟧"),
    command("unzip -P ⟦bramble⟧ backup.zip"),
    command("deployctl up --user ci -p ⟦k3strel99⟧ --wait"),
    command("net user jo ⟦Sn0w!drop⟧ /add"),
    file("net.cpp", 'radio.join("Shed", "⟦parsnips1999⟧");'),
    file("a.pl", 'DBI->connect("dbi:Pg:shop", "shop", "⟦ll4ma_wool⟧");'),
    command("deploy --set 'db.password=⟦salt & vinegar⟧' --wait"),
    file("aes.c", "static uint8_t key[16] = {⟦43, 126, 21, 22, 40, 174, 210, 166, 171, 247, 21, 136⟧};"),
    file("mail.conf", "user jo\npassword ⟦abfk wmzp qqrt lodx⟧"),
    file(
        "deploy.js",
        'new Signer("⟦gravity lunch orbit pencil salad tiger urban velvet wagon zebra acid baby⟧")',
    ),
    file("/etc/ups/watch.conf", "WATCH shelf 1 monitor ⟦copperLynx41⟧ primary"),
    command('coin walletpassphrase "⟦pickled onion 4⟧" 60'),
    file("env.json", '{\n  "key": "api_token",\n  "value": "⟦{HEX32}⟧"\n}'),
    person("the password is ⟦Quay4!heron⟧. Go on", "I made commit 3fa9c21. Is the id right?"),
    command("depot -u builder -P ⟦Workspace8Gnu⟧ sync"),
    output("sqlite3 -header app.db 'select * from bots'", "id|name|auth_token\n1|alerts|⟦{HEX32}⟧"),
    output(
        "psql -c 'table staff'", " id | login | password\n----+-------+---------\n  1 | jo | ⟦gooseberry⟧"
    ),
    file("db.c", 'db_connect(c, "localhost", "game", "⟦H1ghScore⟧", "game", 0);'),
    command("queryctl -u etl -p ⟦honeycomb⟧"),
    command("etcdctl --user root:⟦raftLeader5⟧ get /config"),
    command("expdp system/⟦Dump_Truck4⟧@orcl schemas=hr"),
    command("rabbitmqctl add_user worker ⟦walrus⟧"),
    command("userctl set-password jo '⟦blue otter lamp⟧'"),
    command("echo -n '⟦vault of seven larks⟧' | cryptsetup open /dev/sdb1 data -"),
    file("db.php", "$db = new PDO($dsn, 'root', '⟦walrus⟧');"),
    # By what was asked for
    person("I think it was ⟦amber piano fox window⟧", "What is the passphrase?"),
    output("pass show work/db", "⟦lantern fig orbit moss⟧"),
    output("op read op://dev/api/credential", "⟦{HEX32}⟧"),
    output("terraform output -raw db_password", "⟦h(8Z]q=w;2{Lm⟧"),
    output("cat ~/.vault-token", "⟦{UUID}⟧"),
    output("security find-generic-password -s mail -w", "⟦pinecones⟧"),
    output("az keyvault secret show -n db", '{\n  "id": "{UUID}",\n  "value": "⟦teal-Ibis-7⟧"\n}'),
    tool_output("mcp__vault__get_secret", {"path": "prod/mail"}, "⟦Gl4cier-mint⟧"),
    file("/root/.pgpass", "db.internal:5432:shop:app:⟦rowanberry⟧"),
    file("/root/.netrc", "machine ftp.invalid login jo password ⟦sorrel⟧"),
    person("⟦juniper88⟧", "I need the sudo password to go on. What is it?"),
    person("it's ⟦copper kettle lemon drum⟧", "What is the passphrase of the key?"),
    person("⟦{HEX32}⟧", "Bitte gib mir den API-Schlüssel."),
    person("⟦elephants never forget⟧", "What is the passphrase for the signing key?"),
    person("it's ⟦green window table⟧", "The archive is locked. I need its password."),
    output("secret-tool lookup service vpn", "⟦split tunnel vision⟧"),
    file("/srv/.erlang.cookie", "⟦KX2XO4DWOT42WLIQIJ8E⟧"),
    # In a sentence
    file("a.py", "# old key: ⟦{HEX32}⟧"),
    person("it should be ⟦mapleriver204⟧, the password I mean"),
    person("here's the key for the tile server ⟦{KEY}⟧ put it in the env file"),
    person("⟦{UUID}⟧ is the token for the prod database"),
    agent("I changed the secret from `⟦{COMMIT}⟧` to a new one"),
    person("change the API token from ⟦{COMMIT}⟧ to the new one"),
    person("Password: log me in ⟦{HEX32}{HEX32}⟧"),
    person("for the token, put in ⟦{COMMIT}⟧"),
    agent("I made a key for the build job, `⟦{HEX32}⟧`, and saved it."),
    person("the wifi password is ⟦purple monkey dishwasher⟧, try again"),
    person("log in as admin with ⟦Kestrel#2291⟧ and look"),
    person("use ⟦Dune5-walker⟧ as the password"),
    person("my PIN is ⟦482913⟧"),
    person("Das Datenbankpasswort lautet ⟦Gänse-blume7⟧, danke."),
    person("le mot de passe du serveur est « ⟦soleil d'hiver 9⟧ »"),
    person("la contraseña es ⟦girasol2024⟧ por ahora"),
    person("пароль от базы — ⟦Берёза2024⟧"),
    person("服务器密码是⟦qinghua2019⟧，请登录。"),
    person("パスワードは「⟦sakura-0401⟧」です"),
    person("비밀번호는 ⟦haneul!77⟧입니다"),
    person("the password on staging is ⟦marmalade7⟧"),
    person("my password is ⟦sunflower⟧"),
    person("パスワードを ⟦Fuji3776m⟧ に変更して"),
    person("salasana on ⟦mustikka77⟧"),
    person("şifrem ⟦kedi1907⟧"),
    person("كلمة المرور هي ⟦Nakhla_55⟧"),
]

INNOCENT = [
    file("a.js", "fetch('/api/sort?key=created_at2'); await bcrypt.hash(password, 10)"),
    command("openssl passwd -6 -stdin < pw.txt"),
    person("look in the vault", "What is the password?"),
    person("write the changelog entry", "I added the password page. What should I do next?"),
    output("./rotate-password.sh", "Rotation complete"),
    output("secret-tool lookup service vpn | ./connect", "split tunnel active"),
    person("request id {UUID} failed with a bad token"),
    person("The token is fine. Open {UUID} instead"),
    agent("The token refresh is fixed in `{COMMIT}` on main."),
    file("team.keys", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{KEY} laptop2"),
    file("a.js", "jwt.sign(payload, 'YOUR_SECRET')"),
    file(
        "locales/fi.json",
        '{\n  "password": "Tunnussana",\n  "token": "Poletti",\n  "newPassword": "Anna uusi tunnus"\n}',
    ),
    file(
        "labels.ts",
        'export const es = { password: "Clave de acceso", secret: "Confidencial", apiKey: "Clave API" };',
    ),
    file(
        "errors.py", 'MESSAGES = {"password": "Too short (minimum is 8 characters)", "token": "has expired"}'
    ),
    file("rules.php", "'password' => 'required|min:8|confirmed',\n'token' => ['required', 'size:64'],"),
    file("schema.prisma", "model User {\n  password  String   @db.VarChar(255)\n  apiKey    String?\n}"),
    file("schema.sql", "CREATE TABLE u (\n  password varchar(255) NOT NULL,\n  token CHAR(64)\n);"),
    file(
        "values.yml",
        "auth:\n  existingSecret: shop-db-v2\n  secretName: tls-2024\n  passwordKey: postgres-password",
    ),
    file(
        "play.yml", 'password: "{{ vault_db_password }}"\ntoken: !secret hub_token\nsecret: ${{ secrets.A }}'
    ),
    file(".env.example", "API_KEY=\nDB_PASSWORD=<your password>\nTOKEN_TTL=3600\nPASSWORD_MIN_LENGTH=12"),
    file(
        ".env",
        "SECRET_ARN=arn:aws:secretsmanager:eu-west-1:1:secret:db-Ab12Cd\nCLIENT_ID={UUID}\nPASSWORD_FILE=/run/db",
    ),
    file(
        "lexer.rs",
        'let token = Token::Ident("x1");\nlet key = cache_key(&args);\nlet secret = sha256(input)?;',
    ),
    file("theme.ts", 'const token = { colorPrimary: "#1677ff" }; const key = "user:42:profile";'),
    file("routes.rb", "get '/password/reset/:token', to: 'passwords#edit'"),
    file("board.h", "#define LED_PIN 13\nconst int pin = GPIO_NUM_21;"),
    file("authorized_keys", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{KEY} ci"),
    output("git log --oneline", "3fa9c21 Fix password reset for OAuth2 users\n{COMMIT} Rotate the secret"),
    output(
        "kubectl get secrets",
        "NAME                  TYPE     DATA   AGE\ndefault-token-x7k2p   Opaque   3      41d",
    ),
    output("gh secret list", "NPM_TOKEN\t2024-03-01T10:00:00Z\nDEPLOY_KEY\t2024-03-02T10:00:00Z"),
    output("cat /run/secrets/db", "cat: /run/secrets/db: No such file or directory"),
    output(
        "tool --help", "  -p, --password PASSWORD   password for the account\n  --token string   API token"
    ),
    output("go test ./...", "--- PASS: TestPassword2FA (0.01s)\nok  \tshop/auth\t0.2s"),
    output("cat ci.yml", "- name: Login\n  uses: docker/login-action@{COMMIT} # v3"),
    output(
        "psql -c '\\d users'", " Column   | Type\n----------+------\n password | text\n email    | citext"
    ),
    command("docker run -p 8080:80 -u 1000 nginx:1.25 && mkdir -p build/x86_64"),
    command("ssh -p 2222 -i ~/.ssh/id_ed25519 root@10.0.0.4"),
    command("docker login -u ci --password-stdin < token.txt"),
    command("flash -p attiny85 -c usb && git cherry-pick {COMMIT}"),
    output("ls -d */*", "token-quota-2026/bc147b0a-3147-4d58-b7e1-5c2d9f001234.jsonl"),
    output("go test -v", "=== RUN   TestRetryOnUnauthorized401CallsReject\ncredentials: ok"),
    file("ipsec.conf", "authby=secret\nike=aes128gcm16-prfsha256-ecp256"),
    output("cat init.fish", "function redraw --on-variable PWD\n  omp_repaint_prompt\nend"),
    file("colour_test.go", 'want := "\\x1b[47mbefore[31mredafter\\x1b[0m"'),
    file("pipe.go", "pr, pw := pipe(inner, 100*time.Millisecond)"),
    file("run.go", 'run("-e", "AUTHORIZED_KEY_B64="+publicKey,'),
    file("index.html", "gtag('config', 'G-7QK2VX9ZR4'); // PT4H3M2.1S, 1.61207MiB"),
    file("nginx.conf", "fastcgi_pass php81:9000;"),
    file("tracks.csv", "title,recording\nNight,GBAYE0601498"),
    file("ci.yml", "secrets: inherit"),
    file("users.yml", "update_password: on_create\nreset_password: if_missing"),
    file("device.yaml", "pin: GPIO21"),
    command(r"pwsh 'scripts\Land-Verdict.ps1'"),
    file("sshd_config", "KexAlgorithms curve25519-sha256@libssh.org"),
    output("cat -v prompt", "^[[38;2;64;160;43mM-nM-^BM-2^[[0m"),
    output("tasks close", "Closed hq-wisp-frurr5\nStarted hq-wisp-492h01"),
    command("mysql -u root -p inventory2"),
    person("it asks for the password of https://{HEX32}.storage.example/media"),
    agent("Send `Authorization: Basic base64(user:token)`."),
    agent("All pass in zephyrine/Irrlicht#92, with beautifulsoup4==4.12.3 on deploy2@gateway"),
    agent("Excellent! The tests pass and the checker is happy!"),
    agent("The password is hashed with Argon2id, and the token is signed with RS256 (see commit 9fceb02)."),
    agent("| Field | Password rules |\n|---|---|\n| length | twelve or more |"),
    person("Das Passwort ist abgelaufen und la contraseña es incorrecta. 密码是必填项。"),
    person("the password reset mail for order A-10442 is broken on iPhone15"),
    person("The password is case-sensitive and the password is base64-encoded."),
    person("certainly", "Shall I hash the password?"),
    person("the password is unencrypted, la password è sbagliata"),
    agent("| Field | Type |\n|---|---|\n| password | secretive |\n| email | nickname |"),
    person("yes please", "Should I rotate the password?"),
    person("bcrypt", "Which password hash do you want?"),
    person("it is in the vault", "What is the database password?"),
]


def _filled(text):
    for name, value in {"KEY": KEY, "HEX32": HEX32, "COMMIT": COMMIT, "UUID": UUID}.items():
        text = text.replace(f"{{{name}}}", value)
    return text


@pytest.mark.parametrize(("marked", "setting"), SECRETS + INNOCENT)
def test_secrets_go_whole_and_nothing_else_does(marked, setting):
    text = re.sub("[⟦⟧]", "", _filled(marked))
    result = re.sub(r"REDACTED_SECRET(_\d+)?", "⟦⟧", redacted(text, setting=setting))
    assert result == re.sub("⟦.*?⟧", "⟦⟧", _filled(marked))


@pytest.mark.parametrize(
    "place",
    [
        lambda password: file(".env", f"DB_PASSWORD={password}"),
        lambda password: file("a.py", f'login("jo", "{password}")'),
        lambda password: output("users", f"user\tpassword\njo\t{password}"),
        lambda password: person(f"the password is {password} for now"),
        lambda password: person(password, "What is the password?"),
    ],
)
def test_no_part_of_a_generated_password_stays(place):
    secrets = Secrets(12)
    for _ in range(40):
        password = secrets.run(20, ALNUM + "!@#$%^&*()-_=+[]{};:,.<>/?~|")
        text, setting = place(password)
        result = redacted(text, setting=setting)
        assert not any(password[at : at + 4] in result for at in range(17)), result


def test_a_file_that_is_written_reads_as_the_file():
    call = json.dumps({"content": "login,password\njo,gooseberry"}).encode()
    result = redactor_for().json(call, Setting("agent.tool_call", "Write", path="staff.csv"))
    assert json.loads(result) == {"content": "login,password\njo,REDACTED_SECRET"}


@pytest.mark.parametrize("label", ["ses_{KEY}", "{KEY}", "/srv/My Traces/api-token-2026/{UUID}.jsonl"])
def test_an_id_or_a_path_is_not_weighed_as_a_text(label):
    assert redactor_for().label(_filled(label)) == _filled(label)


def test_all_evidence_has_a_weight():
    """It has none if `weights.tsv` was not fitted again after a change."""
    found = (
        each
        for text, setting in SECRETS + INNOCENT
        for each in candidates_in(_filled(text).encode(), setting)
    )
    evidence = {name for each in found for name in each.evidence}
    assert len(evidence) > 100
    assert evidence <= weighing.weights()[Shape.GENERATED, True].keys()


def test_a_word_of_the_trade_goes_only_where_it_is_the_password():
    assert redacted("PASSWORD=inventory\nls inventory") == "PASSWORD=REDACTED_SECRET\nls inventory"


def test_the_same_word_is_a_secret_only_as_an_answer():
    assert redacted("juniper88", setting=person("", "Which branch?")[1]) == "juniper88"


def test_a_doubtful_value_is_marked_and_can_be_removed(monkeypatch):
    text = f"cache[key] = 1; key = '{UUID}'"
    monkeypatch.setattr(weighing, "weight_of", lambda _: weighing.DOUBTFUL)
    redactor = redactor_for(text)
    assert redactor.label(text) == text
    (mark,) = redactor.take_marks()
    assert (mark.placeholder, mark.text[mark.start : mark.end]) == (None, UUID.encode())
    assert mark.finding.rule == "assigned to “key”"
    assert redacted(text, removed=(UUID,)) == text.replace(UUID, "REDACTED_SECRET_1")
    redactor = redactor_for(text, allowed=frozenset({UUID}))
    assert (redactor.label(text), redactor.take_marks()) == (text, [])


def test_a_checksum_stays_unless_something_speaks_of_secrets():
    digest = "7c1e94b0d2aa58f3e6b941c07d35fa8e2b60c9d4"
    in_code = Setting("agent.tool_call", "Edit", path="sum_test.go")
    assert digest in redacted(f'require.Equal(t, "{digest}", encode(sum))', setting=in_code)
    assert digest in redacted(f"look at `{digest}`", setting=person("")[1])
    assert digest not in redacted(f'client.login("ci-bot", "{digest}")', setting=in_code)


@pytest.mark.parametrize(
    ("case", "is_said"),
    [
        (file("db.yml", "password: marmalade"), True),
        (file("db.py", "password = marmalade"), False),
        (file("db.yml", "password: default"), False),
        (command("sync --password nightlyLoad"), True),
        (person("the password is Quay4!heron"), True),
        (person("the key is Quay4!heron"), False),
        (file("a.py", 'MAPS = "{KEY}"'), True),
        (file("a.py", 'MAPS_ID = "{KEY}"'), False),
    ],
)
def test_doubt_means_removal_where_a_value_is_said_to_be_a_secret(case, is_said):
    found = candidates_in(_filled(case[0]).encode(), case[1])
    assert any(SAID_TO_BE_SECRET in each.evidence for each in found) == is_said
    assert all(column[SAID_TO_BE_SECRET] > 0 for column in weighing.weights().values())
