"""Made-up secrets, generated from a seed so that none is in the repository."""

import base64
import json
import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


class Secrets:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def run(self, length, alphabet=ALNUM):
        return "".join(self.random.choices(alphabet, k=length))

    def token(self):
        return "gh" + "p_" + self.run(36)

    def password(self):
        return f"{self.run(5, string.ascii_lowercase)}{self.run(2, string.digits)}{self.run(7)}"

    def kinds(self):
        """For each kind, a text that holds one and the part of it that must not be published."""
        run = self.run
        by_shape = {
            "github": "gh" + "p_" + run(36),
            "github oauth": "gh" + "o_" + run(36),
            "github fine-grained": "github_" + f"pat_{run(22)}_{run(59)}",
            "gitlab": "gl" + "pat-" + run(20),
            "anthropic": "sk-" + f"ant-api03-{run(93)}AA",
            "openai": "sk-" + "proj-" + run(100),
            "openrouter": "sk-" + "or-v1-" + run(64, HEX),
            "stripe": "sk_" + "live_" + run(24),
            "stripe webhook": "wh" + "sec_" + run(32),
            "slack": "xo" + f"xb-{run(12, string.digits)}-{run(12, string.digits)}-{run(24)}",
            "google": "AI" + "za" + run(35),
            "google oauth": "ya" + "29." + run(80),
            "aws id": "AK" + "IA" + run(16, UPPER),
            "hugging face": "h" + "f_" + run(34, string.ascii_letters),
            "npm": "np" + "m_" + run(36),
            "pypi": "pypi-" + "AgEIcHlwaS5vcmc" + run(70),
            "digitalocean": "do" + "p_v1_" + run(64, HEX),
            "shopify": "shp" + "at_" + run(32, HEX),
            "sendgrid": "S" + f"G.{run(22)}.{run(43)}",
            "linear": "lin_" + "api_" + run(40),
            "vault": "hv" + "s." + run(90),
            "docker hub": "dckr_" + "pat_" + run(27),
            "groq": "gs" + "k_" + run(52),
            "age": "AGE-SECRET-" + "KEY-1" + run(58, "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L"),
            "telegram": f"{run(9, string.digits)}:A" + "A" + run(33),
            "databricks": "da" + "pi" + run(32, HEX),  # only the scanner knows these two
            "prefect": "pn" + "u_" + run(36),
            "low entropy": "gh" + "p_" + run(3) * 12,
            "jwt": ".".join([_b64({"alg": "HS256"}), _b64({"sub": run(12)}), run(43)]),
        }
        by_context = {
            "aws secret": ("aws_secret_access_key = {}", run(18) + "/" + run(10) + "+" + run(10)),
            "aws pair": (f"AK{'IA'}{run(16, UPPER)},{{}}", run(40)),
            "env password": ("DB_PASSWORD={}", self.password()),
            "env with symbols": ("export SMTP_PASS={}", f"{run(4)}7!#{run(4)}&@{run(3)}"),
            "env token": ("DEPLOY_TOKEN={}", run(40, HEX)),
            "env of no known name": ("PAYMENTS_GATEWAY={}", run(32)),
            "python": ('password = "{}"', self.password()),
            "typed": ("api_key: str = '{}'", run(28)),
            "go": ('clientSecret := "{}"', run(30)),
            "php": ("'password' => '{}',", self.password()),
            "json": ('{{"user": "a", "password": "{}"}}', self.password()),
            "yaml": ("db:\n  password: {}\n", self.password()),
            "passphrase": ('passphrase = "{}"', " ".join(run(6, string.ascii_lowercase) for _ in range(4))),
            "not ascii": ('password = "{}"', "pä" + self.password() + "ß"),
            "xml": ("<password>{}</password>", self.password()),
            "kubernetes": ("- name: API_SECRET\n  value: {}\n", run(20)),
            "environ": ('os.environ["SERVICE_TOKEN"] = "{}"', run(26)),
            "default": ('os.getenv("SECRET_KEY", "{}")', run(26)),
            "dockerfile": ("ENV ADMIN_PASSWORD {}", self.password()),
            "npmrc": ("//host.invalid/:_authToken={}", run(36)),
            "connection string": ("Server=db;User Id=sa;Password={};Encrypt=true", self.password()),
            "azure storage": ("AccountName=a;AccountKey={};", run(86) + "=="),
            "postgres": ("postgres://app:{}@db.invalid:5432/app", self.password()),
            "redis": ("redis://:{}@cache.invalid", self.password()),
            "token in url": ("https://{}@git.invalid/a.git", run(30)),
            "query": ("https://api.invalid/v1?x=1&access_token={}&y=2", run(30)),
            "bearer": ("Authorization: Bearer {}", run(32)),
            "basic": ("Authorization: Basic {}", base64.b64encode(f"app:{run(14)}".encode()).decode()),
            "header": ("X-Api-Key: {}", run(32, HEX)),
            "cookie": ("Cookie: theme=dark; sid={}", run(32)),
            "option": ("deploy --token {} --force", run(24)),
            "option with =": ("deploy --password={}", self.password()),
            "mysql": ("mysql -u root -p{} app", self.password()),
            "curl": ("curl -u admin:{} https://host.invalid", self.password()),
            "sql": ("ALTER USER app IDENTIFIED BY '{}';", self.password()),
            "netrc": ("machine host.invalid login app password {}", self.password()),
            "sentence": ("the password is {} for now", self.password()),
            "webhook": (
                "https://hooks.slack" + ".com/services/T0" + run(7, UPPER) + "/B0AAAAAAA/{}",
                run(24),
            ),
            "private key": (_pem("RSA ", f"{run(64)}\n{{}}\n{run(20)}=="), run(64)),
            "cut private key": (_pem("OPENSSH ", f"{run(70)}\n{{}}").rpartition("\n")[0], run(70)),
            "base64 of a .env": (
                "echo {} | base64 -d",
                base64.b64encode(f"A=1\nPASSWORD={run(14)}x\n".encode()).decode(),
            ),
            "signed url": ("https://files.invalid/a?X-Amz-Signature={}", run(64, HEX)),
            "login call": ('smtp.login("app", "{}")', self.password()),
            "standard input": ("echo {} | docker login -u app --password-stdin", self.password()),
            "table": ("| password | {} |", self.password()),
            "e-mail": ("write to {}", f"{run(9, string.ascii_lowercase)}@corp.example"),
        }
        return {kind: (f"use {secret} here", secret) for kind, secret in by_shape.items()} | {
            kind: (template.format(secret), secret) for kind, (template, secret) in by_context.items()
        }


def _b64(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).rstrip(b"=").decode()


def _pem(kind, body):
    return f"-----BEGIN {kind}PRIVATE" + f" KEY-----\n{body}\n-----END {kind}PRIVATE KEY-----"
