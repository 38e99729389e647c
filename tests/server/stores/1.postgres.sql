CREATE TABLE public.jarvis_schema (
    version integer NOT NULL
);
CREATE TABLE public.jarvis_sync_logs (
    owner text NOT NULL,
    key_id text,
    head bigint NOT NULL,
    stamp text NOT NULL
);
CREATE TABLE public.jarvis_sync_records (
    owner text NOT NULL,
    tag text NOT NULL,
    seq bigint,
    body bytea
);
CREATE TABLE public.jarvis_sync_stamps (
    owner text NOT NULL,
    stamp text NOT NULL
);
CREATE TABLE public.jarvis_tokens (
    id text NOT NULL,
    digest text NOT NULL,
    owner text NOT NULL,
    label text NOT NULL,
    created double precision NOT NULL,
    expires double precision
);
INSERT INTO public.jarvis_schema VALUES (1);
INSERT INTO public.jarvis_sync_logs VALUES ('ada', '00000000000000000000000000000000', 3, 'a11dc3168902dc743753332397c661ba');
INSERT INTO public.jarvis_sync_records VALUES ('ada', 'bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb', 2, '\x6b657074');
INSERT INTO public.jarvis_sync_records VALUES ('ada', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', NULL, NULL);
INSERT INTO public.jarvis_sync_records VALUES ('ada', 'cccccccccccccccccccccccccccccccc', 3, '\x666f7267657474696e67');
INSERT INTO public.jarvis_sync_stamps VALUES ('ada', 'b48c584a1dd4a6a808367920a42d1e02');
INSERT INTO public.jarvis_sync_stamps VALUES ('ada', '0fac909d93513587b0a5fcdaae7806a4');
INSERT INTO public.jarvis_sync_stamps VALUES ('ada', 'a11dc3168902dc743753332397c661ba');
INSERT INTO public.jarvis_tokens VALUES ('df2de957cd46', 'df2de957cd464132b020d11cc8ba772c5cc6d893a5d6ee2722876a729b0a4353', 'ada', 'phone', 1799081780.328356, NULL);
ALTER TABLE ONLY public.jarvis_sync_logs
    ADD CONSTRAINT jarvis_sync_logs_pkey PRIMARY KEY (owner);
ALTER TABLE ONLY public.jarvis_sync_records
    ADD CONSTRAINT jarvis_sync_records_pkey PRIMARY KEY (owner, tag);
ALTER TABLE ONLY public.jarvis_sync_stamps
    ADD CONSTRAINT jarvis_sync_stamps_pkey PRIMARY KEY (owner, stamp);
ALTER TABLE ONLY public.jarvis_tokens
    ADD CONSTRAINT jarvis_tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.jarvis_tokens
    ADD CONSTRAINT jarvis_tokens_pkey PRIMARY KEY (id);
CREATE INDEX jarvis_sync_records_in_order ON public.jarvis_sync_records USING btree (owner, seq);
ALTER TABLE public.jarvis_schema ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.jarvis_sync_logs ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.jarvis_sync_records ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.jarvis_sync_stamps ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.jarvis_tokens ENABLE ROW LEVEL SECURITY;
