"""The rules, on texts alone."""

import base64
import json
import pickle
import re
from urllib.parse import quote

import pytest

from datasette_trace_index.snapshot.redaction.findings import Findings, Policy, find
from datasette_trace_index.snapshot.redaction.redactor import Redactor

from ..made_up import Secrets
from .support import redacted, redactor_for


@pytest.mark.parametrize("kind", Secrets(0).kinds())
def test_each_kind_is_found_whatever_its_random_part(kind):
    for seed in range(25):
        text, secret = Secrets(seed).kinds()[kind]
        for form in (text, json.dumps({"note": "x\n" + text}), f"\x1b[32m{text}\x1b[0m", f"     7→{text}"):
            assert secret[-8:] not in redacted(form), form
        assert secret not in redacted(f"({secret})", text), text


@pytest.mark.parametrize(
    "template",
    [
        "db:\n  password:\n    {}\nport: 1",
        "db:\r\n  password:  # for staging\r\n    {}\r\n",
        "- password:\n    - {}\n",
        "password: >-\n  {}\n",
        "secret: |\n  first\n  {}\nport: 1",
        "password: !!str {}",
        "password: &shared {}",
        "     9→  password:\n    10→    {}\n",
        "     9\t  password:\n    10\t    {}\n",
        "+  password:\n+    {}\n",
        "a.yml:3:  password:\na.yml-4-    {}\n",
        '  "password":\n    "{}",',
        'const apiKey =\n  "{}";',
        'password = (\n    "{}"\n)',
        "deploy --password \\\n  {}",
        "mysql -u root \\\n  -p{} app",
        "curl \\\n  -u admin:{} host.invalid",
        '[\n  "--password",\n  "{}"\n]',
        '<input type="password" value="{}">',
        "<key>password</key>\n<string>{}</string>",
        "gh secret set API_TOKEN --body {}",
        "root:{}@tcp(db:3306)/app",
        "db:5432:app:me:{}",
        "next=%2F%3Fpassword%3D{}%26x",
        "&quot;password&quot;: &quot;{}&quot;",
        'process.env.API_KEY || "{}"',
        'user.setPassword("{}")',
        'echo "root:{}" | chpasswd',
        'ConvertTo-SecureString "{}" -AsPlainText',
        "requirepass {}",
        'psk="{}"',
        "password\t{}",
    ],
)
def test_only_the_value_goes_however_it_is_laid_out(template):
    text, expected = template.format(Secrets(9).password()), template.format("REDACTED_SECRET_1")
    assert redacted(text) == expected
    assert redacted(json.dumps([text], ensure_ascii=False)) == json.dumps([expected], ensure_ascii=False)


@pytest.mark.parametrize(
    "template",
    [
        "passwords:\n  - {}\n  - {}\nport: 1",
        "passwords:\r\n- {}  # old\r\n- '{}'\r\n",
        'db:\n  adminPasswords:\n    ann: {}\n    bo: "{}"\n  host: primary2',
        "     9→secrets:\n    10→  - {}\n    11→  - {}\n",
        "passwords: [{}, {}]",
        'PASSWORDS = ["{}", "{}"]',
        "api_keys: list[str] = [\n    '{}',  # old\n    '{}',\n]",
        'passwords := []string{{"{}", "{}"}}',
        '{{"passwords":{{"ann":"{}","bo":"{}"}},"host":"primary2"}}',
        "$passwords = ['ann' => '{}', 'bo' => '{}'];",
        '{{"password": ["{}", "{}"]}}',
        "API_KEYS={},{}",
        'passwords = "{}, {}"',
    ],
)
def test_every_member_of_a_list_goes(template):
    secrets = Secrets(9)
    text = template.format(secrets.password(), secrets.password())
    expected = template.format("REDACTED_SECRET_1", "REDACTED_SECRET_2")
    assert redacted(text) == expected
    assert redacted(json.dumps([text], ensure_ascii=False)) == json.dumps([expected], ensure_ascii=False)


@pytest.mark.parametrize(
    "text",
    [
        "secrets:\n  - db_password\n  - source: my_secret\n    target: redis2\n",
        "imagePullSecrets:\n  - name: regcred\n",
        "passwords = [first, second2]",
        "passwords = [hash(p) for p in plain]",
        "passwords = load()",
        'keys = ["name", "created_at", "6513270e-269e-4d37-b2a7-4de452e6b438"]',
        'tokens: ["<|im_start|>", "hello"]',
        '{"input_tokens": 123456789012345, "tokens": {"cached": 12}}',
        'password: ["required", "string"]',
        "Passwords:\n  Must be long.\n",
        "password:\n  type: string",
        'password:\n  "type": "string"',
        "password:\nusername2",
        "if not password:\n    counter2\n",
        'def f(a) -> Password:\n    "Step2"',
        "Args:\n  password:\n    What to sign in with.",
        "password:\n  ${DB_PASSWORD}",
        "password:\n  SecretStr",
        "password =\n  lookup2",
        "PASSWORD=\nPORT=8080",
        "secret: |\n  Any text that describes it.\n",
        'name = password or "anonymous"',
        "form.setPassword(value)",
        "Give `password` or `passfile`",
        'option("--password", "-p")',
        'option("--password", required=True)',
        'option(\n    "--secret",\n    nargs=3,\n)',
        "password: &mut String,",
        "USER=root uid=0(root) DB_USER=reader",
    ],
)
def test_what_follows_a_name_and_is_no_secret_survives(text):
    assert redacted(text) == text


@pytest.mark.parametrize("address", ["jo@münchen.example", "jo\\u0040corp.example", "jo%40corp.example"])
def test_addresses_go_in_each_spelling(address):
    assert redacted(f"to <{address}>") == "to <REDACTED_EMAIL_1>"


@pytest.mark.parametrize("template", ["DB_PASSWORD=['{}\nPORT=1", 'password: ["{}', 'password = ["{}" + x]'])
def test_a_value_that_only_opens_as_a_list_does_goes(template):
    password = Secrets(9).password()
    assert password not in redacted(template.format(password))


def test_a_route_that_looks_like_a_home_leaves_its_word_alone():
    assert redacted("Open notifications", "GET /home/notifications") == "Open notifications"


ORDINARY = """\
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
id: 6513270e-269e-4d37-b2a7-4de452e6b438
GIT_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8 BASE=9fceb02d0ae598e95dc970b74767f19372d61af8
REQUEST_ID=req011CUfZk3Jq8vX2mNp7RtYw4 PATH=/usr/local/bin:/usr/bin PWD=/srv/app
cache_key: 6513270e-269e-4d37-b2a7-4de452e6b438
"integrity": "sha512-9Xk2mPq7Lw3Zr8Tn5Vb1Yc4Hd6Jf0GsAeUi2Oo7KlMx3Nz8Qw5Er1Ty4Ui6Op9As=="
if (apiKey == "") return;
if password == other: pass
token = lexer.next_token()
password = request.form["password"]
password = getpass()
self.password = password
self.secret = value
connect(user=user, password=password)
connect(password=settings.DB_PASSWORD, token=token2)
const apiKey = process.env.API_KEY;
API_KEY = os.environ["API_KEY"]
password: string;
password: Optional[str] = None
password: SecretStr
{ password: pwd, token: accessToken }
password: "Enter your password"
labels = {"password": "Password"}
name = input("Password:") + ", " + "x"
API_KEY=<YOUR_TOKEN>
API_KEY=your-api-key-here
export OPENAI_API_KEY=sk-...
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
PASSWORD=$PASSWORD TOKEN="${TOKEN}" SECRET=$(cat secret.txt)
token: ${{ secrets.GITHUB_TOKEN }}
password: "********"
Authorization: Bearer $TOKEN
headers = {"Authorization": f"Bearer {token}"}
Use Bearer authentication for this.
postgres://user:${PASSWORD}@localhost/db
postgres://user:<password>@localhost/db
http://localhost:8080/@scope/package
http://localhost:${PORT}/src/logo@2x.png http://localhost:{port}/a.b/@scope http://host:port/logo.v2@2x.png
http://localhost:8080/img/logo.v2@2x.png file://C:/app/logo.v2@2x.png
git@github.com:owner/repository.git
scores = query@keys.values
app.post("/home/inbox", show)
ssh://git@github.com/owner/repository.git
logo@2x.png react@18.2.0 getty@tty1.service golang.org/x/net@v0.1.0-beta.rc
+@pytest.mark.parametrize("a", [1])
max_tokens=4096, input_tokens: 123456789012
const STORAGE_KEY = "theme"; accessToken: "access_token"
--- PASS: TestSha256Sum/base64_input (0.00s)
first_pass = True
  --password string   the password to use
the password is required, and the token is invalid
private_key = "/etc/ssl/private/server.key"
if "-----BEGIN RSA PRIVATE KEY-----" in text and parse_the_whole_key(text) or "-----END RSA PRIVATE KEY-----":
pip install sk-learn-extra-package-for-tests; task-9fceb02d0ae598e95dc970b7
hf_hub_download_with_retries(npm_package_dependencies_version)
import Home from "./pages/home/index"; fetch("https://site.invalid/home/about")
run --home-dir /Users/Shared/x /home/$USER/app /home/<name>/app
authorization = authorization.split()
headers["Authorization"] = self.build_digest_header(method)
if(r.password=null,t.at(-1)!=r.x){e.password=null;let a={password:!0,range:!0}}
def login(password=None):
mkdir -p out && mysql -u root -p app
""".splitlines()


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_code_survives(line):
    assert redacted(line) == line


def test_a_secret_has_one_placeholder_in_every_spelling():
    secret = Secrets(1).password() + "/+&"
    spellings = [secret, secret.upper(), quote(secret, safe=""), secret.replace("&", "&amp;")]
    text = redactor_for(f'password = "{secret}"').text(" ".join(spellings).encode(), detect=False).decode()
    assert text.split() == ["REDACTED_SECRET_1"] * 4


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_known_secret_goes_from_base64(before):
    secret = Secrets(2).password()
    encoded = base64.b64encode(f"{before}{secret}\n".encode()).decode()
    assert (
        "REDACTED_SECRET_1"
        in redactor_for(f"PASSWORD={secret}").text(encoded.encode(), detect=False).decode()
    )


def test_any_long_part_of_a_known_secret_goes():
    secret = Secrets(3).run(60)
    redactor = redactor_for(f"API_KEY={secret}")
    for start in range(40):
        assert (
            redactor.text(f"… {secret[start : start + 20]} …".encode(), detect=False).decode()
            == "… REDACTED_SECRET_1 …"
        )


def test_colour_codes_inside_a_secret_do_not_hide_it():
    token = Secrets(4).token()
    assert redacted(f"\x1b[31m{token[:4]}\x1b[m{token[4:]} ok") == "REDACTED_SECRET_1 ok"
    assert redacted("\0".join(token)) == "REDACTED_SECRET_1"
    assert redacted("\x1b[31merror\x1b[m") == "\x1b[31merror\x1b[m"


@pytest.mark.parametrize(
    "template", ["パスワードは {} です", "密码：{}。", "TOKEN={} run", 'secret_key = "{}"']
)
def test_a_secret_that_is_not_random(template):
    assert redacted(template.format("plum-4-walrus")) == template.format("REDACTED_SECRET_1")


@pytest.mark.parametrize("password", ["b#n/Y7?k!Rq2w", "Zq-4/t.w~9", "x!7/Kp@r2", "$k9/!vT"])
def test_a_password_in_a_url_goes_whole_whatever_its_symbols(password):
    url = "amqp://tasks:{}@queue:5672/jobs"
    assert redacted(url.format(password)) == url.format("REDACTED_SECRET_1")


SETTINGS = ["amqp://tasks:{}@queue:5672/jobs", "DB_PASSWORD={}", 'password = "{}"']
LIKE_STAND_INS = """
$k/9!vT $k/9vT $K/9!vT $5.xQ7b $unshine.1987 $UMMER2024 $PASS-w0rd! $USER:walrus1987 ${x9!Kq2 $(7hG#p2z
{{Zq8^w3T {%r4K!u9 {Xk9zQ2pL} %Xk9zQ2pL% @walrus1987@ __Xk9zQ2pL__ Xk9${ab}zQ2pL /Xk9zQ2pL /X!k9zQ2pL
^Xk9zQ2pL$ enterprise pastel-heron
"""
STAND_INS = """
$1 $d/pw.txt $TMPDIR/tmp.X9kLq2 $USER:$PASS $config.db.password $args[0] $env:dbPw $E2E ${pw} ${1:-x}
${NEO4J_PASSWORD} ${cfg.s3Pw} ${x:0:8} ${r.id}-${n} {{k8s_token}} {{.Values.db.pw}} {0} {self.pw} #{pw} %DB_PW%
%(pw)s __DB_PW__ <k8s-token> yourpassword YourApiKey replaceme
"""


@pytest.mark.parametrize("template", SETTINGS)
@pytest.mark.parametrize("password", LIKE_STAND_INS.split())
def test_a_password_that_only_begins_like_a_stand_in_goes(template, password):
    result = redacted(template.format(password))
    assert re.sub(r"SECRET_\d", "SECRET", result) == template.format("REDACTED_SECRET")


@pytest.mark.parametrize("template", SETTINGS)
@pytest.mark.parametrize("reference", STAND_INS.split())
def test_a_stand_in_stays(template, reference):
    assert redacted(template.format(reference)) == template.format(reference)


def test_a_common_password_goes_only_where_its_context_shows_it():
    text = "PASSWORD=test npm test; postgres://app:test@db/test"
    assert redacted(text) == "PASSWORD=REDACTED_SECRET npm test; postgres://app:REDACTED_SECRET@db/test"


@pytest.mark.parametrize(
    "template",
    [
        "/home/{}/app",
        "/Users/{}",
        "C:\\Users\\{}\\app",
        "C:\\\\Users\\\\{}\\\\app",
        "c:/users/{}/app",
        "/mnt/c/Users/{}/app",
        "file:///home/{}/app",
        "file%3A%2F%2F%2Fhome%2F{}%2Fapp",
        "C%3A%5CUsers%5C{}%5Capp",
        "projects/-home-{}-app/x.jsonl",
        "sessions/--Users-{}-app--/x.jsonl",
        "C--Users-{}-app",
        "cd /home/{}。",
        "/data/home/{}/app",
        "/home2/{}/app",
        "vscode://file/Users/{}/app",
        "%252Fhome%252F{}%252Fapp",
        "\\u002fhome\\u002f{}\\u002fapp",
        "/tmp/pytest-of-{}/pytest-0",
        "SHELL=/bin/sh\nUSER={}\n",
        "uid=1000({})",
    ],
)
@pytest.mark.parametrize("name", ["jo", "dev", "user", "nancy", "tmarlowe"])
def test_home_paths_go_in_each_spelling(template, name):
    text, expected = template.format(name), template.format("USER_1")
    assert redacted(text) == redacted(expected, text) == expected


@pytest.mark.parametrize("name", ["Jo Marlowe", "jo.marlowe", "josé", "O'Brien", "山田太郎"])
def test_names_that_are_not_one_ascii_word(name):
    text = f"C:\\Users\\{name}\\app and {name.upper()} and {quote(name)}"
    assert redacted(text) == "C:\\Users\\USER_1\\app and USER_1 and USER_1"


def test_a_dotted_name_goes_whole_from_a_folder_name():
    assert redacted("/-home-jo-marlowe-app", "/home/jo.marlowe/app") == "/-home-USER_1-app"


def test_a_common_user_goes_only_where_its_context_shows_it():
    text = "npm run dev > /dev/null\nUSER=dev\ndev@box:~$ ls /home/developer2\n-rw-r--r-- 1 dev dev 5 a"
    assert redacted(text, "/home/dev/app") == (
        "npm run dev > /dev/null\nUSER=USER_1\nUSER_1@box:~$ ls /home/USER_2\n-rw-r--r-- 1 USER_1 USER_1 5 a"
    )


def test_a_distinctive_user_goes_everywhere_but_from_other_words():
    assert redacted("Ingo wrote bingo, by ingo.", "/home/ingo/") == "USER_1 wrote bingo, by USER_1."


def test_embedded_images_go_whole():
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + Secrets(5).random.randbytes(300)).decode()
    assert redacted(f"<img src='data:image/png;base64,{image}'> {image}") == (
        "<img src='data:image/png;base64,REDACTED_DATA'> REDACTED_DATA"
    )


def test_json_stays_valid_and_keys_give_context():
    secrets = Secrets(6)
    document = {
        "password": 'a"b\\' + secrets.password(),
        "pin_password": 12345678,
        "argv": ["login", "--password", secrets.password(), "--verbose"],
        secrets.token(): [1.5, None, "é\n"],
    }
    result = json.loads(redactor_for().json(json.dumps(document).encode()))
    assert result == {
        "password": "REDACTED_SECRET",
        "pin_password": "REDACTED_SECRET",
        "argv": ["login", "--password", "REDACTED_SECRET", "--verbose"],
        "REDACTED_SECRET": [1.5, None, "é\n"],
    }


def test_literals_and_kept_values():
    text = "Проект ÉCLAIR for ACME, by help@acme.example"
    assert redacted(text, literals=("éclair", "проект"), allowed=frozenset({"help@acme.example"})) == (
        "REDACTED_TEXT_2 REDACTED_TEXT_1 for ACME, by help@acme.example"
    )


def test_random_texts_stay_valid_and_keep_no_known_value():
    secrets = Secrets(7)
    known = secrets.password()
    parts = [
        known,
        *"\"'\\\n =:@/é字\x1b\x02{}",
        "\\n",
        "password",
        "/home/",
        "marlowe",
        "Bearer ",
        "a.io",
        "://",
    ]
    for _ in range(1500):
        text = "".join(secrets.random.choices(parts, k=12))
        redactor = redactor_for(f"PASSWORD={known}", text)
        plain = redactor.text(text.encode())
        assert known not in plain.decode()
        assert not list(redactor.leftovers(plain)), text
        (member,) = json.loads(redactor.json(json.dumps([text]).encode()))
        assert known not in member


def test_placeholders_of_an_earlier_snapshot_stay():
    old, new = Secrets(1).password(), Secrets(2).password()
    findings = Findings(Policy(), fixed={old.lower().encode(): 4}, taken={"secret": 6})
    findings.add(find(f"password={new} password={old}".encode(), homes=False))
    assert Redactor(findings).label(f"{old} {new}") == "REDACTED_SECRET_4 REDACTED_SECRET_7"


def test_a_worker_gets_an_equal_redactor():
    token = Secrets(8).run(30)
    redactor = pickle.loads(pickle.dumps(redactor_for(f"API_KEY={token} /home/marlowe/")))
    assert redactor.label(f"{token} marlowe") == "REDACTED_SECRET_1 USER_1"
