"""Secrets are masked as people write them, and talk about secrets is left alone. Every value here is made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightclerk.brain.text.secrets import MASK, mask_secrets

PASSWORDS = ["Marmalade42", "v8#Lq!zR2w", "kettle9", "qWzRtPxLmNbVkJ"]
KEYS = ["4be1c07d92aa35f8e6013c7b5d48f2a9", "Zk3vQ9xT1mWb7LpA0cYh", "u7Rw-2kQp_9XzLm4Tn8V~c1B.d5Hs"]

WITH_A_PASSWORD = """\
The wifi password is {}.
My password for the old router in the hall is {}, I think
We changed the admin password to {} yesterday
log in as ops with password {} and look
Use {} as the password.
- **Password**: `{}`
__Password:__ {}
| Password | {} |
Password (staging): {}
Password - {}
pw: {}
the router pw is {} now
password:: {}
Hasło: {}
user ann pass {}
keytool -storepass {} -list
publish -u ann -h broker -P {} -t news
upload --username ann -p {} dist
smbclient -U ann%{} //files/share
ldapsearch -D cn=ann -w {} -b dc=shop
user: ann, pass: {}
Das Passwort ist {}
пароль от админки — {}
зайди как ops с паролем {} и посмотри
credentials are admin / {}.
htpasswd -bc .htpasswd ann {}
echo 'root:{}' | sudo chpasswd
数据库密码是{}，不要外传
パスワードは「{}」です
export PGPASSWORD={}
SMTP_PASS='{}'
MYSQL_ROOT_PASSWORD: {}
DB_PASSWORD_PROD={}
ENV ADMIN_PASSWORD {}
spring.datasource.password={}
Host=db;Password={};Port=5432
{{"dbPassword": "{}", "port": 1}}
{{\\"passwd\\": \\"{}\\"}}
'password' => '{}',
password: str = "{}"
connect(user="a", password="{}")
<password>{}</password>
<add key="DbPassword" value="{}" />
- name: DB_PASSWORD\\n  value: {}
password: |\\n  {}
The root password:\\n\\n```\\n{}\\n```
| Site | Password |\\n| --- | --- |\\n| shop | {} |
DB\\_PASS={}
tool --password {} --verbose
tool --db-password={}
mysql -u root -p{} shop
sshpass -p '{}' ssh box
curl -s -u ann:{} https://example.com
docker login -u ann -p {} example.com
echo "{}" | docker login --password-stdin
redis-cli -h cache -a {} ping
CREATE USER ann IDENTIFIED BY '{}';
ALTER ROLE ann WITH PASSWORD '{}';
machine example.com login ann password {}
amqp://ann:{}@queue:5672/main
redis://:{}@cache
smtp://ann@example.com:{}@mail.example.com
https://example.com/in?user=ann&password={}&next=1"""

WITH_A_KEY = """\
Our API key for the weather service is {}.
here's the deploy token: {}
the key for staging {}
вот токен: {}
токен бота {}
API-ключ {}
ключ от api {}
The Mailgun key is {}
**Client secret**: {}
Rotate the access token {} on Friday
SECRET_KEY_BASE={}
export MAPS_KEY="{}"
aws configure set aws_secret_access_key {}
//registry.example.com/:_authToken={}
{{"apiKey":"{}"}}
  refresh_token:   {}   # staging
curl -H "X-Api-Key: {}" https://example.com
curl -H 'Authorization: Token {}'
tool --token {}
https://example.com/v1?apikey={}&q=rain
API token:\\n{}"""

PLAIN = """\
The password is required, and the password is case-sensitive.
The password is stored in 1Password, and the password is SHA-256 hashed.
We changed the password on 2026-03-04. The password is 12 characters long.
The password is in docs/setup2.md
password: string;
password: Optional[str] = None
password = request.form["password"]
const password = await bcrypt.hash(input, 10);
password=os.environ.get("DB_PASSWORD")
"password": "Enter your password"
Password: unchanged
PASSWORD_MIN_LENGTH=12
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD_FILE=/run/secrets/db1
API_KEY=your-api-key-here
PWD=/home/ann/src2
max_tokens: 4096, token_count=1200000
token = tokenizer.encode(text)
apiKey: process.env.OPENAI_API_KEY,
The key is to keep it simple, and the secret is patience.
The cache key is 4be1c07d92aa35f8e6013c7b5d48f2a9
переключи на ветку: 4be1c07d92aa35f8e6013c7b5d48f2a9
пароль для входа через OAuth2 не нужен, токен на 3600 секунд
Reset the password for user1234 first
login with Google / Auth0
secretName: billing-db-credentials-v2
All tests pass: 1234567 assertions. PASS: test_parse2
The compass is NW340deg, the monkey: Bonzo1234.
Authorization: Bearer $TOKEN
postgres://user:password@localhost:5432/db
http://localhost:3000/@ann/posts and ssh://git@example.com:22/a
psql -U ann -p 15432 shop2024; docker run -u ann -p 127.0.0.1:8080:80/tcp image
COMMIT=4be1c07d92aa35f8e6013c7b5d48f2a9 BUILD_ID=Zk3vQ9xT1mWb7LpA0cYhZk3vQ9xT
The passphrase is kept with the other papers.
The backup code is written in Python3, and the recovery code is untested.
Password for the shop: unchanged
The password is weak. The password is mandatory. My password is elsewhere. The password is correct.
mysql -u root -p shop; mkdir -p out2
docker run -p 8080:80 -u 1000:1000 image
It starts with -----BEGIN RSA PRIVATE KEY----- and then comes the body, which we must never log."""


@pytest.mark.parametrize(
    ("forms", "secrets"), [(WITH_A_PASSWORD, PASSWORDS), (WITH_A_KEY, KEYS)], ids=["password", "key"]
)
def test_a_labelled_secret_is_masked_and_nothing_around_it(forms, secrets):
    forms = [form.replace("\\n", "\n") for form in forms.split("\n")]
    wrong = [
        masked
        for form in forms
        for secret in secrets
        if (masked := mask_secrets(form.format(secret))) != form.format(MASK).replace("\\_", "_")
    ]
    assert wrong == []


@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD={}",
        "  password: {}",
        '"password": "{} gravel lantern"',
        "The password is '{}'.",
        "CREATE USER ann WITH PASSWORD '{}';",
        "password is {}-gravel-lantern",
        "- Password for the shop: {}",
        "The wifi password is {}tusk. Tell Ann.",
        "The passphrase is gravel {} lantern mitten.",
        "Seed phrase: gravel {} lantern mitten about oak pond rust sled tin vase wool",
    ],
)
def test_a_plain_word_is_masked_where_the_syntax_leaves_no_doubt(form):
    assert "walrus" not in mask_secrets(form.format("walrus"))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("export PAYMENTS={}", "Zk3vQ9xT1mWb7LpA0cYhR4nD8sEu"),
        ("setx MAPS_KEY {}", "Zk3vQ9xT1mWb7LpA0cYhR4nD8sEu"),
        ("The 2FA secret is {}.", "KRUWK3TFNZSXE4TB"),
        ("Recovery codes: {} (printed)", "7H2K-90QD-B1M4, 55120873"),
    ],
)
def test_a_value_that_can_only_be_a_secret_needs_little_of_a_label(form, secret):
    assert mask_secrets(form.format(secret)) == form.format(MASK)


def test_a_russian_password_needs_no_verb():
    assert (
        mask_secrets("пароль от нашего сервера kettle9, логин ops")
        == f"пароль от нашего сервера {MASK}, логин ops"
    )


def test_talk_and_code_are_left_alone():
    assert [mask_secrets(line) for line in PLAIN.split("\n")] == PLAIN.split("\n")


@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", " ", "\n> "])
@pytest.mark.parametrize("end", [["c2hvcnQ=", "-----END EC PRIVATE KEY-----"], []])
def test_a_private_key_goes_and_the_prose_after_it_stays(between, end):
    key = between.join(
        ["-----BEGIN EC PRIVATE KEY-----", "TWFkZSB1cCBmb3IgYSB0ZXN0" * 2, "QW5kIG1vcmUgb2YgaXQ5" * 3, *end]
    )
    assert mask_secrets(f"{key}\nRotate it soon.").split() == [MASK, "Rotate", "it", "soon."]


PIECES = [
    "password",
    "API key",
    "token",
    " is ",
    "=",
    ": ",
    '"',
    "\n",
    " ",
    "://",
    "@",
    "|",
    "İ",
    *PASSWORDS,
    *KEYS,
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_masking_keeps_the_number_of_lines(text):
    assert mask_secrets(text).count("\n") == text.count("\n")
