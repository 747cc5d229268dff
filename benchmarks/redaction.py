"""Score `failmem.redact` on made-up secrets and on texts that only look like them.

    python benchmarks/redaction.py [--seed N] [--rounds N] [--misses]

Every value is drawn from a seeded generator. A secret counts as removed if no five characters of
it in a row are left, and a look-alike as kept if its whole line is unchanged.
"""

import argparse
import base64
import json
import random
import string
import uuid
from collections import Counter

import failmem

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
WORDS = ["amber", "river", "tiger", "maple", "orbit", "cider", "plume", "delta", "noble", "quartz"]

# Prefix, alphabet and length of the rest.
PROVIDERS = [
    ("ghp_", ALNUM, 36),
    ("ghs_", ALNUM, 36),
    ("github_pat_", ALNUM + "_", 82),
    ("glpat-", ALNUM + "_-", 20),
    ("sk-ant-api03-", ALNUM + "_-", 95),
    ("sk-proj-", ALNUM + "_-", 64),
    ("sk-or-v1-", HEX, 64),
    ("sk_live_", ALNUM, 24),
    ("whsec_", ALNUM, 32),
    ("xoxb-", string.digits + "-" + ALNUM, 48),
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("AIza", ALNUM + "_-", 35),
    ("ya29.", ALNUM + "_-", 80),
    ("npm_", ALNUM, 36),
    ("pypi-AgEIcHlwaS5vcmc", ALNUM + "_-", 70),
    ("hf_", string.ascii_letters, 34),
    ("dop_v1_", HEX, 64),
    ("dapi", HEX, 32),
    ("shpat_", HEX, 32),
    ("hvs.", ALNUM, 24),
    ("dp.st.dev.", ALNUM, 43),
    ("glsa_", ALNUM, 32),
    ("sntryu_", HEX, 64),
    ("PMAK-", HEX, 59),
    ("pul-", HEX, 40),
    ("rubygems_", HEX, 48),
    ("nvapi-", ALNUM + "_-", 64),
    ("tvly-", ALNUM, 32),
]
# `{password}` is one that a person chose, `{token}` one that a service made.
SECRETS = {
    "provider": ["error: 401 for key {provider}", "deploy '{provider}'", '{"k":"{provider}"}'],
    "variable": [
        *(
            "export GITHUB_TOKEN={token}",
            "ACME_BUILD_TOKEN={token} make",
            "PGPASSWORD={password} psql",
        ),
        *("DB_PASSWORD='{password}'", 'set -x MY_API_KEY "{token}"', "$env:API_TOKEN = '{token}'"),
        *("AWS_SECRET_ACCESS_KEY={token}", "SECRET_KEY_BASE={token}", "MYSQL_PWD={password}"),
        *("docker run -e DB_PASS={password} app", "ENV NPM_TOKEN {token}", "STRIPE_KEY={token}"),
        *("GH_PAT={token}", "-Dsonar.login={token}", "//registry/:_authToken={token}"),
        *(
            "SMTP_PASSWORD_PROD={password}",
            "TF_VAR_db_password={password}",
            "JWT_SECRET={password}",
        ),
    ],
    "flag": [
        *("app --password {password}", "app --password={password} -v", "app --api-key {token}"),
        *("mysql -u root -p{password} shop", "docker login -u dev -p {password} registry"),
        *(
            "curl -u dev:{password} localhost",
            "sshpass -p '{password}' ssh db",
            "app --token {token}",
        ),
        *("redis-cli -a {password} ping", "openssl rsa -passin pass:{password}"),
        *("keytool -storepass {password}", "echo {password} | docker login --password-stdin"),
        *("aws configure set aws_secret_access_key {token}", "htpasswd -b users dev {password}"),
        *(
            "kubectl create secret generic a --from-literal=password={password}",
            "vault login {token}",
        ),
    ],
    "url": [
        *("postgres://app:{password}@db:5432/shop", "redis://:{password}@cache:6379"),
        *("https://oauth2:{token}@git.example/a.git", "https://{token}@git.example/a.git"),
        *("https://api.example/v1?access_token={token}&a=1", "https://maps.example/?key={token}"),
        *("https://s3.example/a?X-Amz-Signature={token}", "app:{password}@tcp(db:3306)/shop"),
        "mongodb+srv://app:{password}@db.example/?w=1",
    ],
    "header": [
        *(
            "Authorization: Bearer {token}",
            "-H 'Authorization: token {token}'",
            "X-Api-Key: {token}",
        ),
        *("> authorization: Basic {basic}", '-H "PRIVATE-TOKEN: {token}"', "Bearer {jwt}"),
        *("{'Authorization': 'Bearer {token}'}", "X-Auth-Token: {token}", "id_token {jwt} refused"),
    ],
    "cookie": [
        *("Cookie: theme=dark; sid={token}", "< set-cookie: session={token}; Path=/; HttpOnly"),
        "curl -b 'auth={token}' localhost",
    ],
    "file": [
        *('{"password": "{password}"}', '{"accessToken":"{token}"}', "  password: {password}"),
        *('{\\"client_secret\\": \\"{token}\\"}', "api_key: '{token}'", 'token = "{token}"'),
        *("<password>{password}</password>", "- name: DB_PASSWORD\n  value: {password}"),
        *('"auth": "{basic}"', "machine git.example login dev password {password}"),
        *("spring.datasource.password={password}", "connect(password='{password}')"),
        *("client-key-data: {token}", '<add key="ApiToken" value="{token}" />'),
        "define('DB_PASSWORD', '{password}');",
    ],
    "connection string": [
        *("Server=db;User Id=sa;Password={password};", "host=db password={password} dbname=shop"),
        *("AccountName=a;AccountKey={token};Suffix=b", "jdbc:mysql://db/a?password={password}"),
        *("Driver=x;Uid=sa;Pwd={password};", "ALTER USER app WITH PASSWORD '{password}';"),
        "CREATE USER app IDENTIFIED BY '{password}';",
    ],
    "private key": [
        "-----BEGIN RSA PRIVATE KEY-----\n{pem}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{pem}",
        '"private_key": "-----BEGIN PRIVATE KEY-----\\n{pem}\\n-----END PRIVATE KEY-----\\n"',
    ],
}
LOOK_ALIKES = {
    "hash": [
        *("git checkout {sha1}", "commit {sha1} (HEAD -> main)", "app@sha256:{sha256}"),
        *('"integrity": "sha512-{base64}"', "{sha256}  dist/app.tgz", "a v1.2.0 h1:{base64}"),
        *(
            "Cache key: linux-node-{sha256}",
            "GITHUB_SHA={sha1}",
            "RSA key fingerprint is SHA256:{base64}",
        ),
        *("uses: actions/checkout@{sha1}", "--hash=sha256:{sha256}", "fix(auth): {word} ({sha1})"),
    ],
    "id": [
        *(
            "request_id={uuid}",
            "session_id: {uuid}",
            "/var/run/{uuid}/out.log",
            "key: {word}-{word}",
        ),
        *("pod/auth-service-7d9f8b6c5d-x2k4q", "Idempotency-Key: {uuid}", "--session {uuid}"),
    ],
    "path": [
        *("src/auth/token_store.py:41: error", "/home/dev/{word}/secrets/password.txt: not found"),
        *(
            "PWD=/home/dev/{word}",
            "--key-file ./certs/{word}.pem",
            "TOKEN_FILE=/run/secrets/{word}",
        ),
        *(
            "node_modules/.pnpm/@babel+core@7.24.0/node_modules/@babel/core/lib/index.js",
            "OLDPWD=/",
        ),
        *("src/main/java/com/acme/OAuth2AuthorizationServerConfig.java", "dist/index-{sha1}.js"),
        *(
            "/var/folders/zz/k2j4h5g6f7d8s9a0qwertyui0000gn/T/{word}",
            "git@git.example:{word}/a.git",
        ),
    ],
    "test name": [
        *(
            "tests/test_auth.py::test_token_expiry PASSED",
            "--- FAIL: TestOAuth2TokenRefresh_Expired401",
        ),
        *(
            "FAILED test_password_reset[{word}-8] - assert 0",
            "--- PASS: Test{Word}Base64EncodedV2Payload",
        ),
        *(
            "pytest -k test_secret_rotation_{word}",
            "shouldReturn403WhenApiKeyIsMissingForV2Endpoint",
        ),
    ],
    "variable": [
        *("export GITHUB_TOKEN=$GH_TOKEN", 'curl -H "Authorization: Bearer $API_TOKEN"'),
        *(
            "PGPASSWORD=${DB_PASSWORD} psql",
            "token: ${{ secrets.NPM_TOKEN }}",
            "TOKEN=$(gh auth token)",
        ),
        *("postgres://app:$DB_PASSWORD@db/shop", "--password <password>", "API_KEY=your-key-here"),
        *("unset ANTHROPIC_API_KEY && make", 'mysql -p"$MYSQL_PWD" shop', "API_TOKEN= make test"),
    ],
    "prose": [
        *("token: expired", "error: invalid token", "Password: ", "password is required"),
        *("FATAL: password authentication failed for user {word}", "Unexpected token: punc"),
        *("max_tokens=4096", "input_tokens: 18234", "KeyError: 'API_TOKEN'", "auth: not logged in"),
        *(
            "Permission denied (publickey,password).",
            "secret '{word}' not found",
            "Basic authentication",
        ),
        *("error: --token requires a value", "Token scopes: 'repo', 'read:org'", "passed: 120"),
        *(
            "fe_sendauth: no password supplied",
            "gh auth login --with-token",
            "GITHUB_TOKEN: unbound variable",
        ),
    ],
    "code": [
        *('token = os.environ["TOKEN"]', "password: string;", "const apiKey = process.env.API_KEY"),
        *("def login(user, password=None):", "self.token = token", "token: Optional[str] = None"),
        *("login(password=args.password)", "if token == expected:", "sorted(rows, key=len)"),
        *("secret_key = load_secret_key()", "connect(password=password)", "token := lexer.Next()"),
    ],
    "command": [
        *(
            "docker run -u 1000:1000 -p 8080:80 app",
            "mkdir -p {word}/auth",
            "git push -u origin main",
        ),
        *(
            "ssh -p 2222 dev@db",
            "psql -h db -p 5432 -U app",
            "pip install sk-learn-model-selection",
        ),
        *("curl http://localhost:8080/@{word}", "npm i @types/node@20.1.0", "sort --key=2 a.txt"),
    ],
}


def values(chance):
    def draw(alphabet, length):
        return "".join(chance.choices(alphabet, k=length))

    def encoded(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    word, other = chance.sample(WORDS, 2)
    passwords = [
        f"{word}{chance.randint(10, 9999)}",
        f"{word.title()}{other.title()}{chance.randint(1, 99)}!",
        f"{word}-{other}-{chance.randint(1, 99)}",
        word + other,
        draw(ALNUM, chance.randint(10, 20)),
        draw(ALNUM, 4) + draw(ALNUM + "!#%*+_^", 10),
    ]
    identifier = str(uuid.UUID(int=chance.getrandbits(128)))
    random_bytes = base64.b64encode(chance.randbytes(30)).decode()
    tokens = [draw(ALNUM, chance.randint(20, 48)), draw(HEX, 32), draw(HEX, 64), random_bytes]
    prefix, alphabet, length = chance.choice(PROVIDERS)
    claims = ({"alg": "HS256"}, {"sub": draw(ALNUM, 9)})
    return {
        "password": chance.choice(passwords),
        "token": chance.choice([*tokens, identifier]),
        "provider": prefix + draw(alphabet, length),
        "basic": base64.b64encode(f"dev:{chance.choice(passwords)}".encode()).decode(),
        "jwt": ".".join([*(encoded(json.dumps(c).encode()) for c in claims), draw(ALNUM, 43)]),
        "pem": base64.encodebytes(chance.randbytes(200)).decode().strip(),
        "sha1": draw(HEX, 40),
        "sha256": draw(HEX, 64),
        "base64": base64.b64encode(chance.randbytes(32)).decode(),
        "uuid": identifier,
        "word": word,
        "Word": word.title(),
    }


def cases(table, chance, rounds):
    """Each template filled in `rounds` times, with its kind and the last value put into it."""
    for kind, templates in table.items():
        for template in templates * rounds:
            text, value = template, ""
            for name, drawn in values(chance).items():
                if f"{{{name}}}" in text:
                    text, value = text.replace(f"{{{name}}}", drawn), drawn
            yield kind, template, text, value


def is_removed(template, text, value):
    left = failmem.redact(text).replace("[REDACTED:", "")
    pieces = (value[at : at + 5] for at in range(len(value) - 4))
    return not any(piece in left and piece not in template for piece in pieces)


def is_kept(template, text, value):
    return failmem.redact(text) == text


def score(table, is_right, seed, rounds):
    """How many cases there are of each kind, and those that went wrong."""
    made = list(cases(table, random.Random(seed), rounds))
    return Counter(case[0] for case in made), [case for case in made if not is_right(*case[1:])]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=50, help="cases for each template")
    parser.add_argument("--misses", action="store_true", help="show one miss of each template")
    options = parser.parse_args()
    for title, table, is_right in (
        ("secrets removed", SECRETS, is_removed),
        ("look-alikes kept", LOOK_ALIKES, is_kept),
    ):
        totals, misses = score(table, is_right, options.seed, options.rounds)
        print(f"{title:22}{1 - len(misses) / totals.total():7.1%} of {totals.total()}")
        for kind, total in totals.items():
            print(f"  {kind:20}{1 - sum(miss[0] == kind for miss in misses) / total:7.1%}")
        if options.misses:
            counts = Counter(template for _, template, _, _ in misses)
            for template, text in {template: text for _, template, text, _ in misses}.items():
                print(f"  {counts[template]:4}x {text!r:.100} -> {failmem.redact(text)!r:.100}")


if __name__ == "__main__":
    main()
