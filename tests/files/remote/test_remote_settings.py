"""Settings that people have for other tools. Endpoints are read off the client, and never asked."""

import os
import ssl

import fastscan
import pytest
from fastscan._files.remote import clients
from fastscan._files.remote.address import Address
from remote_support import KEY_ID
from support import run, write_bytes
from test_remote_buckets import profiles, sent  # noqa: F401

KEY = "aHVzaA=="
STRING = "AZURE_STORAGE_CONNECTION_STRING"


@pytest.fixture
def client(monkeypatch):
    """The client for a URL, with these variables in place of the usual endpoints and account."""
    for name in ("ENDPOINT", "ACCOUNT_NAME", "TOKEN"):
        monkeypatch.delenv(f"AZURE_STORAGE_{name}")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.delenv("GOOGLE_BASE_URL")

    def make(url, **variables):
        for name, text in variables.items():
            monkeypatch.setenv(name, text)
        address = Address(url, anonymous=False, session=os.urandom(8).hex())
        return clients.ask(address, lambda made, key: (made, key))

    return make


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("s3://b/k", "AWS_ENDPOINT_URL"),
        ("s3://b/k", "AWS_ENDPOINT_URL_S3"),
        ("gs://b/k", "GOOGLE_BASE_URL"),
        ("az://b/k", "AZURE_STORAGE_ENDPOINT"),
    ],
)
@pytest.mark.parametrize("text", ["127.0.0.1:9", "http://", "http://me:hush@127.0.0.1 :9"])
def test_a_malformed_endpoint_is_named(client, url, name, text):
    with pytest.raises(fastscan.InputError, match=f"{name} must have the form") as caught:
        client(url, **{name: text})
    assert "hush" not in str(caught.value)


def test_blank_and_padded_variables(server, monkeypatch):
    given = {"AWS_ENDPOINT_URL_S3": "", "AWS_ACCESS_KEY_ID": f"{KEY_ID}\n", "AWS_SESSION_TOKEN": ""}
    for name, text in given.items():
        monkeypatch.setenv(name, text)
    assert f"Credential={KEY_ID}/" in sent(server)
    assert {name: os.environ[name] for name in given} == given


def test_a_key_that_cannot_be_sent(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "hush\nhush")
    message = run("count", "s3://b/k", status=2).stderr
    assert "AWS_ACCESS_KEY_ID contains" in message
    assert "hush" not in message


@pytest.mark.parametrize(
    ("url", "variables", "expected"),
    [
        ("s3://b/k", {"S3_ENDPOINT": "127.0.0.1:9"}, {"endpoint": "https://127.0.0.1:9"}),
        (
            "s3://b/k",
            {"S3_ENDPOINT": "127.0.0.1:9", "S3_USE_HTTPS": "0"},
            {"endpoint": "http://127.0.0.1:9"},
        ),
        ("gs://b/k", {"STORAGE_EMULATOR_HOST": "127.0.0.1:9"}, {"base_url": "http://127.0.0.1:9"}),
        (
            "az://box/k",
            {"AZURE_STORAGE_ACCOUNT": "mine", "AZURE_STORAGE_KEY": KEY},
            {"account_name": "mine", "container_name": "box", "account_key": KEY},
        ),
        (
            "az://box/k",
            {STRING: f"AccountName=mine;AccountKey={KEY};EndpointSuffix=invalid;"},
            {"account_name": "mine", "account_key": KEY, "endpoint": "https://mine.blob.invalid"},
        ),
        (
            "az://box/k",
            {STRING: "BlobEndpoint=https://mine.invalid/;SharedAccessSignature=sv=1&sig=x"},
            {"account_name": "mine", "sas_key": "sv=1&sig=x"},
        ),
        ("az://box/k", {STRING: "UseDevelopmentStorage=true"}, {"use_emulator": "true"}),
        (
            "az://mine/box/k",
            {"TF_AZURE_STORAGE_KEY": KEY},
            {"account_name": "mine", "container_name": "box", "account_key": KEY},
        ),
        (
            "az://mine.blob.core.windows.net/box/k",
            {"AZURE_STORAGE_ACCOUNT_NAME": "other"},
            {"account_name": "mine", "container_name": "box"},
        ),
    ],
)
def test_variables_of_other_tools(client, url, variables, expected):
    made, key = client(url, **variables)
    assert key == "k"
    assert {name: made.config.get(name) for name in expected} == expected


def test_a_container_that_is_named_like_its_account(client):
    made, key = client("az://mine/box/k", AZURE_STORAGE_ACCOUNT_NAME="mine")
    assert (made.config["container_name"], key) == ("mine", "box/k")


def test_a_certificate_bundle(client, tmp_path):
    pem = ssl.DER_cert_to_PEM_cert(certificate()).encode()
    made, _ = client("s3://b/k", AWS_CA_BUNDLE=str(write_bytes(tmp_path / "ca.pem", pem)))
    assert made.client_options["root_certificate"] == pem
    with pytest.raises(fastscan.InputError, match="AWS_CA_BUNDLE"):
        client("s3://b/k", AWS_CA_BUNDLE=str(tmp_path / "absent"))


def certificate():
    from datetime import datetime

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.derive_private_key(7, ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    dates = datetime(2020, 1, 1), datetime(2040, 1, 1)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
    return unsigned.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)


def test_the_endpoint_in_a_profiles_services(client, tmp_path):
    text = "[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = http://127.0.0.1:9\n"
    write_bytes(tmp_path / "aws-config", text)
    assert client("s3://b/k")[0].config["endpoint"] == "http://127.0.0.1:9"


@pytest.mark.usefixtures("profiles")
def test_the_default_profile(server, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_PROFILE", "team")
    assert "Credential=from-team/" in sent(server)


@pytest.mark.parametrize("anonymous", [True, False])
def test_an_address_is_no_key_file(server, monkeypatch, anonymous):
    monkeypatch.setenv("SERVICE_ACCOUNT", "trainer@example.invalid")
    assert (sent(server, "gs://b/a.record", anonymous=anonymous) is None) == anonymous


def test_google_credentials_of_another_type(server, client, monkeypatch, tmp_path):
    path = write_bytes(tmp_path / "google.json", '{"type": "external_account"}')
    monkeypatch.delenv("GOOGLE_BEARER_TOKEN")
    with pytest.raises(fastscan.InputError, match="external_account are not supported"):
        client("gs://b/k", GOOGLE_APPLICATION_CREDENTIALS=str(path), GOOGLE_BASE_URL=server.url)
    assert sent(server, "gs://b/a.record", anonymous=True) is None


@pytest.mark.parametrize("key", ["a.record\n", "set//a.record"])
def test_a_key_that_obstore_cannot_name(server, key):
    with pytest.raises(fastscan.InputError, match="or a control character"):
        fastscan.count(f"s3://b/{key}")
